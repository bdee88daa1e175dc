//! Writes small FBX files in memory, in both of the format's forms.

use std::sync::Arc;

use dotwork_authoring::{AssetRef, Loader, MemoryFiles, Scene};
use dotwork_graphics::{Mesh, MeshRenderer};
use glam::Vec3;

pub use crate::models::support::{assert_near, loader, model};
use crate::support::bakery;

/// FBX counts time in these.
const TICKS_PER_SECOND: i64 = 46_186_158_000;

#[derive(Clone)]
pub enum Property {
    Integer(i64),
    Number(f64),
    Text(String),
    /// An object's class and name, which the two forms write in opposite orders.
    Name(&'static str, String),
    Integers(Vec<i64>),
    Numbers(Vec<f64>),
    Bytes(Vec<u8>),
}

use Property::{Bytes, Integer, Integers, Name, Number, Numbers};

fn text(value: &str) -> Property {
    Property::Text(value.to_owned())
}

#[derive(Clone)]
pub struct Record(&'static str, Vec<Property>, Vec<Record>);

fn leaf(name: &'static str, property: Property) -> Record {
    Record(name, vec![property], Vec::new())
}

/// Named numbers and vectors, such as `("Lcl Translation", &[1.0, 2.0, 3.0])`.
pub type Settings<'a> = &'a [(&'a str, &'a [f64])];

fn settings(settings: Settings) -> Record {
    let entry = |&(name, numbers): &(&str, &[f64])| {
        let is_whole = name.contains("Axis") || name.ends_with("Type");
        let kind = if is_whole {
            "int"
        } else if numbers.len() == 1 {
            "double"
        } else {
            "Vector3D"
        };
        let numbers =
            numbers.iter().map(|&it| if is_whole { Integer(it as i64) } else { Number(it) });
        Record(
            "P",
            [name, kind, "", "A"].map(text).into_iter().chain(numbers).collect(),
            Vec::new(),
        )
    };
    Record("Properties70", Vec::new(), settings.iter().map(entry).collect())
}

fn layer(name: &'static str, mapping: &str, reference: &str, data: Record) -> Record {
    let kinds = [("MappingInformationType", mapping), ("ReferenceInformationType", reference)];
    let children = kinds.map(|(name, kind)| leaf(name, text(kind))).into_iter().chain([data]);
    Record(name, vec![Integer(0)], children.collect())
}

/// A file in centimetres with Y up, unless it is told otherwise. Its root has the id 0.
#[derive(Clone)]
pub struct Fbx {
    global: Record,
    objects: Vec<Record>,
    connections: Vec<Record>,
}

impl Fbx {
    pub fn new(global: Settings) -> Self {
        Self { global: settings(global), objects: Vec::new(), connections: Vec::new() }
    }

    pub fn in_metres() -> Self {
        Self::new(&[("UnitScaleFactor", &[100.0])])
    }

    fn object(
        &mut self,
        class: &'static str,
        name: &str,
        kind: &str,
        children: Vec<Record>,
    ) -> i64 {
        let id = 100 + self.objects.len() as i64;
        self.objects.push(Record(
            class,
            vec![Integer(id), Name(class, name.into()), text(kind)],
            children,
        ));
        id
    }

    pub fn connect(&mut self, child: i64, parent: i64, property: Option<&str>) {
        let kind = text(if property.is_some() { "OP" } else { "OO" });
        let parts = [kind, Integer(child), Integer(parent)].into_iter().chain(property.map(text));
        self.connections.push(Record("C", parts.collect(), Vec::new()));
    }

    pub fn node(&mut self, name: &str, parent: i64, values: Settings) -> i64 {
        let node = self.object("Model", name, "Null", vec![settings(values)]);
        self.connect(node, parent, None);
        node
    }

    /// A camera or a light on `node`.
    pub fn attribute(&mut self, node: i64, kind: &str, values: Settings) {
        let attribute = self.object("NodeAttribute", "", kind, vec![settings(values)]);
        self.connect(attribute, node, None);
    }

    /// Gives `node` these polygons, each of which has the material in one of the node's slots.
    pub fn mesh(&mut self, node: i64, points: &[[f64; 3]], polygons: &[(&[i64], i64)]) -> i64 {
        let corners = polygons.iter().flat_map(|(corners, _)| {
            corners
                .iter()
                .enumerate()
                .map(|(at, &it)| if at + 1 == corners.len() { !it } else { it })
        });
        let slots = leaf("Materials", Integers(polygons.iter().map(|it| it.1).collect()));
        let uvs = leaf("UV", Numbers(points.iter().flat_map(|it| [it[0], it[1]]).collect()));
        let children = vec![
            leaf("Vertices", Numbers(points.as_flattened().to_vec())),
            leaf("PolygonVertexIndex", Integers(corners.collect())),
            layer("LayerElementMaterial", "ByPolygon", "IndexToDirect", slots),
            layer("LayerElementUV", "ByVertice", "Direct", uvs),
        ];
        let mesh = self.object("Geometry", "Geometry", "Mesh", children);
        self.connect(mesh, node, None);
        mesh
    }

    /// A rectangle from the origin to (2, 1, 0), which faces +Z.
    pub fn panel(&mut self, node: i64) -> i64 {
        self.mesh(node, &PANEL, &[(&[0, 1, 2, 3], 0)])
    }

    /// Gives each vertex of the last mesh a colour.
    pub fn paint(&mut self, colors: &[[f64; 4]]) {
        let colors = leaf("Colors", Numbers(colors.as_flattened().to_vec()));
        let mesh = self.objects.iter_mut().rfind(|it| it.0 == "Geometry").unwrap();
        mesh.2.push(layer("LayerElementColor", "ByVertice", "Direct", colors));
    }

    /// Puts a new material in the next slot of `node`.
    pub fn material(&mut self, node: i64, name: &str, values: Settings) -> i64 {
        let children = vec![leaf("ShadingModel", text("phong")), settings(values)];
        let material = self.object("Material", name, "", children);
        self.connect(material, node, None);
        material
    }

    pub fn texture(&mut self, material: i64, property: &str, path: &str, content: Option<Vec<u8>>) {
        let names = || vec![leaf("FileName", text(path)), leaf("RelativeFilename", text(path))];
        let texture = self.object("Texture", path, "", names());
        self.connect(texture, material, Some(property));
        if let Some(content) = content {
            let children = [names(), vec![leaf("Content", Bytes(content))]].concat();
            let video = self.object("Video", path, "Clip", children);
            self.connect(video, texture, None);
        }
    }

    /// Binds vertices of `mesh` wholly to bones, each of which is at a position in the mesh's space.
    pub fn skin(&mut self, mesh: i64, bones: &[(i64, [f64; 3], &[i64])]) {
        let skin = self.object("Deformer", "Skin", "Skin", Vec::new());
        self.connect(skin, mesh, None);
        let moved = |by: [f64; 3]| {
            let by = Vec3::from_array(by.map(|it| it as f32));
            Numbers(glam::Mat4::from_translation(by).to_cols_array().map(f64::from).to_vec())
        };
        for &(bone, position, vertices) in bones {
            let children = vec![
                leaf("Indexes", Integers(vertices.to_vec())),
                leaf("Weights", Numbers(vec![1.0; vertices.len()])),
                leaf("Transform", moved(position.map(|it| -it))),
                leaf("TransformLink", moved(position)),
            ];
            let cluster = self.object("Deformer", "Cluster", "Cluster", children);
            self.connect(cluster, skin, None);
            self.connect(bone, cluster, None);
        }
    }

    /// A take in which one part of a property, such as `d|X`, has a value at each second from 0.
    /// The other parts are as in `rest`.
    pub fn take(
        &mut self,
        name: &str,
        node: i64,
        property: &str,
        rest: Settings,
        part: &str,
        values: &[f64],
    ) {
        let stack = self.object("AnimationStack", name, "", Vec::new());
        let layer = self.object("AnimationLayer", "Layer", "", Vec::new());
        let holder = self.object("AnimationCurveNode", "Curves", "", vec![settings(rest)]);
        let count = values.len() as i64;
        let children = vec![
            leaf("KeyTime", Integers((0..count).map(|it| it * TICKS_PER_SECOND).collect())),
            leaf("KeyValueFloat", Numbers(values.to_vec())),
            // Every key is linear.
            leaf("KeyAttrFlags", Integers(vec![4])),
            leaf("KeyAttrDataFloat", Numbers(vec![0.0; 4])),
            leaf("KeyAttrRefCount", Integers(vec![count])),
        ];
        let curve = self.object("AnimationCurve", "", "", children);
        self.connect(layer, stack, None);
        self.connect(holder, layer, None);
        self.connect(holder, node, Some(property));
        self.connect(curve, holder, Some(part));
    }

    fn sections(&self) -> [Record; 4] {
        [
            Record("FBXHeaderExtension", Vec::new(), vec![leaf("FBXVersion", Integer(7400))]),
            Record("GlobalSettings", Vec::new(), vec![self.global.clone()]),
            Record("Objects", Vec::new(), self.objects.clone()),
            Record("Connections", Vec::new(), self.connections.clone()),
        ]
    }

    pub fn text(&self) -> String {
        "; FBX 7.4.0 project file\n".to_owned() + &self.sections().map(|it| it.text()).concat()
    }

    pub fn binary(&self) -> Vec<u8> {
        let mut bytes = [&b"Kaydara FBX Binary  \0\x1a\0"[..], &7400_u32.to_le_bytes()].concat();
        self.sections().iter().for_each(|section| section.write(&mut bytes));
        [bytes, vec![0; END_OF_LIST]].concat()
    }

    /// What both forms load as, once it has been checked that they bake to the same.
    pub fn load(&self, files: &MemoryFiles) -> Scene {
        let bakery = bakery(loader(files));
        let bake = |content: Vec<u8>| {
            files.insert(FILE, content);
            bakery.bake(FILE).unwrap_or_else(|error| panic!("{error}")).into_bytes()
        };
        assert!(bake(self.text().into()) == bake(self.binary()), "the two forms differ");
        bakery.load(FILE).unwrap()
    }
}

pub const FILE: &str = "art/thing.fbx";
pub const PANEL: [[f64; 3]; 4] =
    [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [2.0, 1.0, 0.0], [0.0, 1.0, 0.0]];

/// A list of records ends with this many zeros.
const END_OF_LIST: usize = 13;

impl Record {
    fn text(&self) -> String {
        use base64::Engine;
        fn array(values: &[impl ToString]) -> String {
            let words: Vec<String> = values.iter().map(ToString::to_string).collect();
            format!("*{} {{\na: {}\n}}", words.len(), words.join(","))
        }
        let word = |property: &Property| match property {
            Integer(number) => number.to_string(),
            Number(number) => number.to_string(),
            Property::Text(text) => format!("\"{text}\""),
            Name(class, name) => format!("\"{class}::{name}\""),
            Integers(numbers) => array(numbers),
            Numbers(numbers) => array(numbers),
            Bytes(bytes) => format!(", \"{}\"", base64::prelude::BASE64_STANDARD.encode(bytes)),
        };
        let head =
            format!("{}: {}", self.0, self.1.iter().map(word).collect::<Vec<_>>().join(", "));
        match self.2.is_empty() && !matches!(self.1[..], [] | [_, Name(..), _]) {
            true => format!("{head}\n"),
            false => {
                format!("{head} {{\n{}}}\n", self.2.iter().map(Self::text).collect::<String>())
            }
        }
    }

    fn write(&self, bytes: &mut Vec<u8>) {
        let length = |length: usize| (length as u32).to_le_bytes();
        let counted = |code: u8, data: &[u8]| [&[code][..], &length(data.len()), data].concat();
        let array = |code: u8, data: Vec<u8>| {
            [&[code][..], &length(data.len() / 8), &[0; 4], &length(data.len()), &data].concat()
        };
        let encode = |property: &Property| match property {
            Integer(number) => [&b"L"[..], &number.to_le_bytes()].concat(),
            Number(number) => [&b"D"[..], &number.to_le_bytes()].concat(),
            Property::Text(text) => counted(b'S', text.as_bytes()),
            Name(class, name) => counted(b'S', format!("{name}\0\x01{class}").as_bytes()),
            Integers(numbers) => {
                array(b'l', numbers.iter().flat_map(|it| it.to_le_bytes()).collect())
            }
            Numbers(numbers) => {
                array(b'd', numbers.iter().flat_map(|it| it.to_le_bytes()).collect())
            }
            Bytes(data) => counted(b'R', data),
        };
        let (start, properties) =
            (bytes.len(), self.1.iter().flat_map(encode).collect::<Vec<u8>>());
        bytes.extend([length(0), length(self.1.len()), length(properties.len())].as_flattened());
        bytes.extend([&[self.0.len() as u8], self.0.as_bytes(), &properties].concat());
        self.2.iter().for_each(|child| child.write(bytes));
        bytes.resize(bytes.len() + if self.2.is_empty() { 0 } else { END_OF_LIST }, 0);
        let end = length(bytes.len());
        bytes[start..start + 4].copy_from_slice(&end);
    }
}

/// A `.meta` file with these lines in its importer's section.
pub fn meta(guid: &str, lines: &str) -> String {
    let lines: String = lines.lines().map(|line| format!("  {line}\n")).collect();
    format!("fileFormatVersion: 2\nguid: {guid}\nModelImporter:\n{lines}  userData: {{not: [YAML\n")
}

pub fn renderer<'scene>(scene: &'scene Scene, name: &str) -> &'scene MeshRenderer {
    scene.find(name).and_then(|object| object.get()).expect("an object of that name has a renderer")
}

pub fn mesh_of(scene: &Scene, name: &str, loader: &Loader) -> Arc<Mesh> {
    let dotwork_graphics::MeshSource::Asset(asset) = &renderer(scene, name).mesh else { panic!() };
    loader.context().asset(asset as &AssetRef).unwrap()
}

/// The lowest and highest corners, in the world, of the mesh on the object called `name`.
pub fn corners(scene: &Scene, name: &str, loader: &Loader) -> [Vec3; 2] {
    let matrix = scene.find(name).unwrap().world_matrix();
    let mesh = mesh_of(scene, name, loader);
    let points = mesh.positions().iter().map(|&point| matrix.transform_point3(point));
    [points.clone().reduce(Vec3::min).unwrap(), points.reduce(Vec3::max).unwrap()]
}

/// An arm of two bones along X, whose hand rises by a metre each second in the take `Wave`.
pub fn arm() -> Fbx {
    let mut file = Fbx::new(&[]);
    let shoulder = file.node("Shoulder", 0, &[]);
    let hand = file.node("Hand", shoulder, &[("Lcl Translation", &[200.0, 0.0, 0.0])]);
    let sleeve = file.node("Sleeve", 0, &[]);
    let mesh = file.mesh(
        sleeve,
        &PANEL.map(|it| it.map(|it| it * 100.0)),
        &[(&[0, 1, 2], 0), (&[0, 2, 3], 1)],
    );
    file.material(sleeve, "Cloth", &[("DiffuseColor", &[1.0, 0.0, 0.0])]);
    file.material(sleeve, "Cuff", &[("DiffuseColor", &[0.0, 0.0, 1.0])]);
    file.skin(mesh, &[(shoulder, [0.0; 3], &[0]), (hand, [200.0, 0.0, 0.0], &[1, 2])]);
    file.take("Wave", hand, "Lcl Translation", &[("d|X", &[200.0])], "d|Y", &[0.0, 100.0, 200.0]);
    file
}
