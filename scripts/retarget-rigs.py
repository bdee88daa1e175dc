#!/usr/bin/env python3
"""Writes the two models of the `retarget` sample: retarget-rigs.py FOLDER

They differ in build, bone names, up axis and rest pose. Only the tall one has clips.
Coordinates are glTF's: a body faces +Z, and its left is +X.
"""

import json
import math
import struct
import sys
from pathlib import Path

# Name, parent, offset from the parent, and the thickness of the box drawn from the parent to it.
# A `*` stands for a left joint and its mirror image.
TALL = [
    ("Hips", None, (0, 1.0, 0), 0),
    ("Spine", "Hips", (0, 0.14, 0), 0.24),
    ("Chest", "Spine", (0, 0.18, 0), 0.22),
    ("Neck", "Chest", (0, 0.22, 0), 0.28),
    ("Head", "Neck", (0, 0.08, 0), 0.08),
    ("HeadEnd", "Head", (0, 0.22, 0), 0.19),
    ("*Arm", "Chest", (0.18, 0.17, 0), 0),
    ("*ForeArm", "*Arm", (0.3, 0, 0), 0.08),
    ("*Hand", "*ForeArm", (0.27, 0, 0), 0.07),
    ("*HandEnd", "*Hand", (0.12, 0, 0), 0.08),
    ("*UpLeg", "Hips", (0.09, -0.04, 0), 0),
    ("*Leg", "*UpLeg", (0, -0.46, 0), 0.12),
    ("*Foot", "*Leg", (0, -0.44, 0), 0.1),
    ("*Toes", "*Foot", (0, -0.02, 0.18), 0.08),
]
STOUT = [
    ("pelvis", None, (0, 0.55, 0), 0),
    ("torso", "pelvis", (0, 0.12, 0), 0.4),
    ("head", "torso", (0, 0.34, 0), 0.46),
    ("head_end", "head", (0, 0.3, 0), 0.3),
    ("upper_arm.*", "torso", (0.28, 0.27, 0), 0),
    ("forearm.*", "upper_arm.*", (0.15, -0.15, 0), 0.13),
    ("hand.*", "forearm.*", (0.13, -0.13, 0.05), 0.12),
    ("hand_end.*", "hand.*", (0.08, -0.08, 0.03), 0.15),
    ("thigh.*", "pelvis", (0.12, -0.02, 0), 0),
    ("shin.*", "thigh.*", (0, -0.24, 0.03), 0.17),
    ("foot.*", "shin.*", (0, -0.22, -0.03), 0.15),
    ("foot_end.*", "foot.*", (0, -0.01, 0.18), 0.12),
]
KEYS = 17


def add(a, b, factor=1):
    return tuple(x + y * factor for x, y in zip(a, b))


def cross(a, b):
    return tuple(a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3] for i in range(3))


def unit(vector):
    return tuple(x / math.hypot(*vector) for x in vector)


def turn(x=0, z=0):
    """The quaternion that turns by `z` degrees about Z, then by `x` about X."""
    (sx, cx), (sz, cz) = [(math.sin(a), math.cos(a)) for a in map(math.radians, (x / 2, z / 2))]
    return (sx * cz, -sx * sz, cx * sz, cx * cz)


def idle(phase):
    sway = math.sin(phase)
    arms = {"LeftArm": turn(z=-78 + 2 * sway), "RightArm": turn(z=78 - 2 * sway)}
    return 1.0, {"Chest": turn(x=2 * sway), **arms}


def walk(phase):
    pose = {"Chest": turn(x=5)}
    for side, sign in (("Left", 1), ("Right", -1)):
        swing = sign * math.sin(phase)
        pose[side + "UpLeg"] = turn(x=-26 * swing - 6)
        pose[side + "Leg"] = turn(x=6 + 45 * max(0, sign * math.cos(phase)))
        pose[side + "Arm"] = turn(x=28 * swing, z=-78 * sign)
    return 0.96 + 0.035 * math.cos(2 * phase), pose


def wave(phase):
    raised = {"RightArm": turn(z=-25), "RightForeArm": turn(z=-60 + 25 * math.sin(3 * phase))}
    return 1.0, {**idle(phase)[1], **raised}


def box(start, end, thickness):
    """The four corners of each face, anticlockwise from outside."""
    along = add(end, start, -1)
    side = unit(cross(along, (1, 0, 0) if abs(unit(along)[0]) < 0.5 else (0, 1, 0)))
    axes = [add((0, 0, 0), axis, thickness / 2) for axis in (side, cross(unit(along), side))]
    axes.append(add((0, 0, 0), along, 0.5))
    for i in range(3):
        for sign in (1, -1):
            centre = add(add(start, along, 0.5), axes[i], sign)
            for u, v in ((-1, -1), (1, -1), (1, 1), (-1, 1)):
                yield add(add(centre, axes[(i + 1) % 3], u * sign), axes[(i + 2) % 3], v)


class Model:
    def __init__(self, rig, sides, color, z_up):
        self.data = b""
        self.json = {"asset": {"version": "2.0"}, "bufferViews": [], "accessors": []}
        nodes, self.index, places, vertices, owners = [], {}, [], [], []
        for pattern, parent, (x, y, z), thickness in rig:
            for side, sign in zip(sides if "*" in pattern else [""], (1, -1)):
                offset = (x * sign, -z, y) if z_up else (x * sign, y, z)
                above = parent and self.index[parent.replace("*", side)]
                self.index[pattern.replace("*", side)] = len(nodes)
                places.append(add(places[above], offset) if parent else offset)
                if parent:
                    nodes[above].setdefault("children", []).append(len(nodes))
                if thickness:
                    vertices += box(places[above], places[-1], thickness)
                    owners += [(above, 0, 0, 0)] * 24
                nodes.append({"name": pattern.replace("*", side), "translation": offset})

        joints = len(nodes)
        binds = [(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, -x, -y, -z, 1) for x, y, z in places]
        corners = [(face + i,) for face in range(0, len(vertices), 4) for i in (0, 1, 2, 0, 2, 3)]
        attributes = {
            "POSITION": self.accessor(vertices, "f", bounded=True),
            "JOINTS_0": self.accessor(owners, "B"),
            "WEIGHTS_0": self.accessor([(255, 0, 0, 0)] * len(owners), "B", normalized=True),
        }
        primitive = {"attributes": attributes, "indices": self.accessor(corners, "H"), "material": 0}
        nodes.append({"name": "Rig", "children": [0], "rotation": turn(x=-90 if z_up else 0)})
        nodes.append({"name": "Body", "mesh": 0, "skin": 0})
        self.json.update(
            scene=0,
            scenes=[{"nodes": [joints, joints + 1]}],
            nodes=nodes,
            meshes=[{"primitives": [primitive]}],
            materials=[{"pbrMetallicRoughness": {"baseColorFactor": color, "metallicFactor": 0}}],
            skins=[{"joints": list(range(joints)), "inverseBindMatrices": self.accessor(binds, "f")}],
        )

    def accessor(self, rows, code, bounded=False, **accessor):
        packed = b"".join(struct.pack(f"<{len(row)}{code}", *row) for row in rows)
        if bounded:
            columns = list(zip(*struct.iter_unpack(f"<{len(rows[0])}{code}", packed)))
            accessor.update(min=list(map(min, columns)), max=list(map(max, columns)))
        views, accessors = self.json["bufferViews"], self.json["accessors"]
        accessor.update(
            bufferView=len(views),
            count=len(rows),
            componentType={"B": 5121, "H": 5123, "f": 5126}[code],
            type={1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[len(rows[0])],
        )
        views.append({"buffer": 0, "byteOffset": len(self.data), "byteLength": len(packed)})
        self.data += packed + bytes(-len(packed) % 4)
        accessors.append(accessor)
        return len(accessors) - 1

    def add_clip(self, name, seconds, pose_at):
        fractions = [key / (KEYS - 1) for key in range(KEYS)]
        heights, poses = zip(*(pose_at(math.tau * fraction) for fraction in fractions))
        tracks = [("Hips", "translation", [(0, height, 0) for height in heights])]
        tracks += [(joint, "rotation", [pose[joint] for pose in poses]) for joint in poses[0]]
        times = self.accessor([(seconds * fraction,) for fraction in fractions], "f", bounded=True)
        clip = {"name": name, "channels": [], "samplers": []}
        for joint, path, values in tracks:
            target = {"node": self.index[joint], "path": path}
            clip["channels"].append({"sampler": len(clip["samplers"]), "target": target})
            clip["samplers"].append({"input": times, "output": self.accessor(values, "f")})
        self.json.setdefault("animations", []).append(clip)

    def save(self, path):
        self.json["buffers"] = [{"byteLength": len(self.data)}]
        text = json.dumps(self.json, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.data), b"BIN") + self.data
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    tall = Model(TALL, ("Left", "Right"), (0.1, 0.3, 0.8, 1), z_up=False)
    for clip in (("Idle", 3.0, idle), ("Walk", 1.1, walk), ("Wave", 1.8, wave)):
        tall.add_clip(*clip)
    tall.save(Path(sys.argv[1], "tall.glb"))
    Model(STOUT, ("L", "R"), (0.8, 0.3, 0.05, 1), z_up=True).save(Path(sys.argv[1], "stout.glb"))
