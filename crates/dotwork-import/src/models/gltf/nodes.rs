//! Turns the nodes of a file's scene into a skeleton, depth first.

use dotwork_animation::{Joint, JointPose, Skeleton};
use dotwork_authoring::{SourceError, SourceErrorKind};
use dotwork_transform::math;
use glam::{Mat4, Quat, Vec3, Vec4};
use gltf::json::{Index, Node};

use super::errors::{follow, invalid};
use super::reader::GltfReader;
use crate::models::handedness::{mirror_rotation, mirror_vector};

impl GltfReader<'_> {
    /// The skeleton, and the node of each of its joints.
    pub(super) fn skeleton(&mut self) -> Result<(Skeleton, Vec<usize>), SourceError> {
        let nodes = &self.root.nodes;
        let mut pending: Vec<_> = self.roots()?.into_iter().rev().map(|it| (it, None)).collect();
        self.joints = vec![None; nodes.len()];
        let (mut joints, mut order) = (Vec::new(), Vec::new());
        while let Some((index, parent)) = pending.pop() {
            // A scene may list a root twice.
            if self.joints[index].is_some() {
                continue;
            }
            let node = &nodes[index];
            let name = node.name.clone().filter(|name| !name.is_empty());
            let name = name.unwrap_or_else(|| format!("Node {index}"));
            let children = node.children.iter().flatten().rev();
            pending.extend(children.map(|child| (child.value(), Some(joints.len()))));
            self.joints[index] = Some(joints.len());
            joints.push(Joint::new(name, parent, self.pose(node)));
            order.push(index);
        }
        Ok((Skeleton::new(joints)?, order))
    }

    /// The roots of the default scene or, in a file with no scene, of all nodes.
    fn roots(&mut self) -> Result<Vec<usize>, SourceError> {
        let root = self.root;
        let mut has_parent = vec![false; root.nodes.len()];
        for &child in root.nodes.iter().filter_map(|node| node.children.as_ref()).flatten() {
            follow(&root.nodes, child, "nodes")?;
            if std::mem::replace(&mut has_parent[child.value()], true) {
                return Err(invalid(format!("`nodes[{child}]` has two parents")));
            }
        }
        let mut reached: Vec<usize> = (0..has_parent.len()).filter(|&it| !has_parent[it]).collect();
        let all_roots = reached.clone();
        let mut next = 0;
        while let Some(&node) = reached.get(next) {
            reached.extend(root.nodes[node].children.iter().flatten().map(Index::value));
            next += 1;
        }
        if reached.len() < root.nodes.len() {
            return Err(SourceError::new(
                SourceErrorKind::Cycle,
                "some nodes are their own ancestors",
            )
            .with_remedy("export the file again"));
        }

        if root.scenes.is_empty() {
            return Ok(all_roots);
        } else if root.scenes.len() > 1 {
            self.lose("Scene", "the file has several scenes: only the default one is imported");
        }
        let listed = &follow(&root.scenes, root.scene.unwrap_or(Index::new(0)), "scenes")?.nodes;
        listed.iter().try_for_each(|&node| follow(&root.nodes, node, "nodes").map(drop))?;
        // Some exporters list every node, and some list the children of a node that they leave out.
        // So a root is a listed node with no listed ancestor. `reached` has parents first.
        let mut is_listed = vec![false; root.nodes.len()];
        listed.iter().for_each(|node| is_listed[node.value()] = true);
        let mut is_below_listed = vec![false; root.nodes.len()];
        for node in reached {
            for child in root.nodes[node].children.iter().flatten() {
                is_below_listed[child.value()] = is_listed[node] || is_below_listed[node];
            }
        }
        Ok(listed.iter().map(Index::value).filter(|&node| !is_below_listed[node]).collect())
    }

    fn pose(&mut self, node: &Node) -> JointPose {
        let pose = match node.matrix.as_ref().map(Mat4::from_cols_array) {
            // An identity beside other properties is an exporter's default, not the transform.
            Some(matrix) if matrix != Mat4::IDENTITY => {
                let pose = decompose(&matrix);
                let tolerance = 1e-3 * pose.scale.abs().max_element();
                if !pose.to_matrix().abs_diff_eq(matrix, tolerance) {
                    self.lose(
                        "Shear",
                        "a node's matrix is sheared, which glTF forbids: the shear is lost",
                    );
                }
                pose
            }
            _ => JointPose {
                position: node.translation.unwrap_or_default().into(),
                rotation: Quat::from_array(node.rotation.unwrap_or_default().0),
                scale: node.scale.map_or(Vec3::ONE, Vec3::from),
            },
        };
        let rotation = mirror_rotation(math::normalize_rotation(pose.rotation));
        JointPose { position: mirror_vector(pose.position), rotation, ..pose }
    }
}

/// A mirror becomes a negative scale along X.
fn decompose(matrix: &Mat4) -> JointPose {
    let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(Vec4::truncate);
    let scale = Vec3::new(x.length(), y.length(), z.length());
    let [x, y, z] = [x, y, z].map(Vec3::normalize_or_zero);
    let sign = if x.dot(y.cross(z)) < 0.0 { -1.0 } else { 1.0 };
    // An axis that is scaled to nothing follows from the other two.
    let forward = if z == Vec3::ZERO { x.cross(y) } else { z };
    let up = if y == Vec3::ZERO { z.cross(x) } else { y };
    let (position, rotation) = (matrix.w_axis.truncate(), math::look_rotation(forward, up));
    JointPose { position, rotation, scale: scale.with_x(scale.x * sign) }
}
