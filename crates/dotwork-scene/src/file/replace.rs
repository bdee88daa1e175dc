//! Rewrites encoded values so that they refer to other versions of their assets.
//!
//! A value holds a blob's id, which is a digest of its content. So a blob that refers to a replaced
//! one is rewritten too, and gets a new id in turn.

use std::cell::RefCell;
use std::sync::Arc;

use dotwork_storage::{
    AnyBlob, BlobId, DataError, Decoder, Encoded, Encoder, Field, OrderedMap, Shape,
};
use dotwork_storage::{Value, Variant};

/// The most that one value of a shape from a file may grow to when missing fields are filled in.
const MOST_FILLED_BYTES: u64 = 4096;

/// What takes the place of one asset.
pub(crate) struct AssetReplacement {
    /// The shape that the old content had. The id alone does not identify the asset, because a blob
    /// of another type can have the same bytes.
    pub old_shape: Arc<Shape>,
    pub blob: AnyBlob,
    pub shape: Arc<Shape>,
}

/// Copies encoded values, swapping each reference to an old version of an asset for the new one.
#[derive(Default)]
pub(crate) struct AssetReplacer {
    /// By the id of the old content.
    replacements: OrderedMap<BlobId, AssetReplacement>,
    /// The types of asset whose fields have changed, as they were and as they are.
    reshaped: Vec<(Arc<Shape>, Arc<Shape>)>,
    /// The content shapes of the program's own blobs, which know their fields' defaults.
    program_shapes: Vec<Arc<Shape>>,
    /// The results so far, by the old blob's id, so that a blob is rewritten once for each shape
    /// that it is read as.
    rewritten: RefCell<OrderedMap<BlobId, Vec<(Arc<Shape>, AnyBlob)>>>,
}

impl AssetReplacer {
    /// `program` has the shapes of the types that the values will be read as, where they are known.
    pub fn new<'a>(
        replacements: OrderedMap<BlobId, AssetReplacement>,
        program: impl IntoIterator<Item = &'a Shape>,
    ) -> Self {
        let mut reshaped: Vec<(Arc<Shape>, Arc<Shape>)> = Vec::new();
        let mut disputed = Vec::new();
        for AssetReplacement { old_shape, shape, .. } in replacements.values() {
            match reshaped.iter().find(|(old, _)| old == old_shape) {
                Some((_, new)) if new != shape => disputed.push(old_shape),
                Some(_) => {}
                None => reshaped.push((old_shape.clone(), shape.clone())),
            }
        }
        reshaped.retain(|(old, new)| old != new && !disputed.contains(&old));
        let mut program_shapes = Vec::new();
        program.into_iter().for_each(|shape| collect_blob_shapes(shape, &mut program_shapes));
        Self { replacements, reshaped, program_shapes, rewritten: RefCell::default() }
    }

    /// Makes the replacer convert new content to the old shapes. A running world needs that, since
    /// the types of its components cannot change.
    pub fn keeping_shapes(self) -> Self {
        Self { reshaped: Vec::new(), ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.replacements.is_empty()
    }

    /// The shape that a value of `shape` has once it is rewritten.
    pub fn new_shape(&self, shape: &Shape) -> Shape {
        let fields = |fields: &[Field]| -> Vec<Field> {
            fields
                .iter()
                .map(|it| Field::new(it.name().clone(), self.new_shape(it.shape())))
                .collect()
        };
        let variant = |it: &Variant| Variant::new(it.name().clone(), fields(it.fields()));
        match shape {
            _ if self.reshaped.is_empty() => shape.clone(),
            Shape::Blob(content) => Shape::Blob(self.new_content_shape(content)),
            Shape::Array(inner, len) => Shape::Array(Box::new(self.new_shape(inner)), *len),
            Shape::List(inner) => Shape::List(Box::new(self.new_shape(inner))),
            Shape::Option(inner) => Shape::Option(Box::new(self.new_shape(inner))),
            Shape::Struct(own) => Shape::Struct(fields(own)),
            Shape::Enum(variants) => Shape::Enum(variants.iter().map(variant).collect()),
            _ => shape.clone(),
        }
    }

    fn new_content_shape(&self, content: &Arc<Shape>) -> Arc<Shape> {
        match self.reshaped.iter().find(|(old, _)| old == content) {
            Some((_, new)) => new.clone(),
            None => Arc::new(self.new_shape(content)),
        }
    }

    /// Reads `count` values of `shape`, and gives them with their assets replaced.
    pub fn rewrite(
        &self,
        shape: &Shape,
        count: usize,
        input: &mut Decoder<'_>,
    ) -> Result<Encoded, DataError> {
        let mut output = Encoder::new();
        (0..count).try_for_each(|_| self.copy(shape, input, &mut output))?;
        Ok(output.finish())
    }

    fn copy(
        &self,
        shape: &Shape,
        input: &mut Decoder<'_>,
        out: &mut Encoder,
    ) -> Result<(), DataError> {
        let fields = match shape {
            Shape::Blob(content) => return self.blob(content, input).map(|it| out.write_blob(&it)),
            Shape::Array(element, len @ 1..) if has_blobs(element) => {
                return (0..*len).try_for_each(|_| self.copy(element, input, out));
            }
            Shape::List(element) if has_blobs(element) => {
                let len = input.read_len()?;
                out.write_len(len);
                return (0..len).try_for_each(|_| self.copy(element, input, out));
            }
            Shape::Option(inner) => {
                let is_some: bool = input.read()?;
                out.write(&is_some);
                return if is_some { self.copy(inner, input, out) } else { Ok(()) };
            }
            Shape::Enum(variants) => {
                let index = input.read_variant(variants.len())?;
                out.write(&(index as u16));
                variants[index].fields()
            }
            Shape::Struct(fields) if has_blobs(shape) => fields,
            _ => return shape.read_encoded(input).map(|value| out.write_encoded(&value)),
        };
        fields.iter().try_for_each(|field| {
            self.copy(field.shape(), input, out).map_err(|error| error.in_field(field.name()))
        })
    }

    /// Reads a reference to a blob with this content, and gives the blob to refer to instead.
    fn blob(&self, shape: &Arc<Shape>, input: &mut Decoder<'_>) -> Result<AnyBlob, DataError> {
        // The file may only name an asset that is replaced, so failing to read the old blob is not
        // yet an error.
        let old = input.clone().read_blob();
        let id = BlobId::from_bytes(input.read_array()?);
        let earlier = |known: &Vec<(Arc<Shape>, AnyBlob)>| {
            let is_same = |theirs: &Arc<Shape>| Arc::ptr_eq(theirs, shape) || theirs == shape;
            known.iter().find(|(theirs, _)| is_same(theirs)).map(|(_, blob)| blob.clone())
        };
        if let Some(blob) = self.rewritten.borrow().get(&id).and_then(earlier) {
            return Ok(blob);
        }
        let target = self.new_content_shape(shape);
        let replacement = self.replacements.get(&id);
        let blob = match replacement.filter(|it| it.old_shape == *shape || old.is_err()) {
            Some(new) => self.convert(new.blob.clone(), &new.shape, &target)?,
            None => {
                self.convert(self.rewrite_content(old?, shape)?, &self.new_shape(shape), &target)?
            }
        };
        self.rewritten.borrow_mut().entry(id).or_default().push((shape.clone(), blob.clone()));
        Ok(blob)
    }

    fn rewrite_content(&self, blob: &AnyBlob, shape: &Shape) -> Result<AnyBlob, DataError> {
        if !has_blobs(shape) {
            return Ok(blob.clone());
        }
        let content = blob.content();
        let mut input = content.decoder();
        let rewritten = self.rewrite(shape, 1, &mut input)?;
        input.finish()?;
        Ok(if rewritten.bytes == content.bytes {
            blob.clone()
        } else {
            AnyBlob::from_content(rewritten)
        })
    }

    /// Migrates a blob's content, by the rules that old files are read with.
    fn convert(&self, blob: AnyBlob, from: &Shape, to: &Arc<Shape>) -> Result<AnyBlob, DataError> {
        if *from == **to {
            return Ok(blob);
        }
        let own = self.program_shapes.iter().find(|&own| own == to);
        if own.is_none() && filled_size(to) > MOST_FILLED_BYTES {
            let cause =
                "the fields of an asset have changed; register the types that hold it first";
            return Err(DataError::new(cause));
        }
        let value = Value::decode(from, &mut blob.content().decoder())?;
        value.encode_as(own.unwrap_or(to)).map(AnyBlob::from_content)
    }
}

/// The shapes directly inside a shape.
fn parts(shape: &Shape) -> Vec<&Shape> {
    match shape {
        Shape::Array(inner, _) | Shape::List(inner) | Shape::Option(inner) => vec![inner],
        Shape::Blob(content) => vec![content],
        Shape::Struct(fields) => fields.iter().map(Field::shape).collect(),
        Shape::Enum(variants) => {
            variants.iter().flat_map(Variant::fields).map(Field::shape).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether a value of this shape can refer to a blob.
pub(crate) fn has_blobs(shape: &Shape) -> bool {
    let any = |fields: &[Field]| fields.iter().map(Field::shape).any(has_blobs);
    match shape {
        Shape::Blob(_) => true,
        Shape::Array(inner, _) | Shape::List(inner) | Shape::Option(inner) => has_blobs(inner),
        Shape::Struct(fields) => any(fields),
        Shape::Enum(variants) => variants.iter().any(|variant| any(variant.fields())),
        _ => false,
    }
}

fn collect_blob_shapes(shape: &Shape, found: &mut Vec<Arc<Shape>>) {
    if let Shape::Blob(content) = shape {
        found.push(content.clone());
    }
    parts(shape).into_iter().for_each(|part| collect_blob_shapes(part, found));
}

/// An upper bound on the bytes that a zero value of this shape, or of any part of it, takes.
fn filled_size(shape: &Shape) -> u64 {
    let inner = parts(shape).into_iter().map(filled_size).fold(0, u64::saturating_add);
    match shape {
        Shape::Array(_, len) => inner.saturating_mul(u64::from(*len).max(1)),
        _ => inner.saturating_add(shape.scalar_size().unwrap_or(1) as u64),
    }
}
