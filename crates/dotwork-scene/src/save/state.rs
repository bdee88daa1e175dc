//! The second body of a save: the world's state outside its store, as named values with schemas.

use dotwork_ecs::{StatePart, WorldState};
use dotwork_storage::{DataError, Decoder, Shape};

use crate::file::{AssetReplacer, FileReader, FileWriter};
use crate::{SceneError, SceneErrorKind};

const BODY: u32 = 1;

pub(super) fn write(state: &WorldState, file: &mut FileWriter) -> Result<(), SceneError> {
    let output = file.output();
    output.write_len(state.parts.len());
    for StatePart { name, shape, data } in &state.parts {
        output.write_str(name);
        shape.write_to(output).map_err(|cause| {
            SceneError::new(SceneErrorKind::Limit, format!("in the world's `{name}`: {cause}"))
        })?;
        output.write_encoded(data);
    }
    file.end_body(BODY);
    Ok(())
}

pub(crate) fn read(file: &FileReader<'_>) -> Result<WorldState, SceneError> {
    if !file.body_numbers().eq(0..=BODY) || !file.embedded_names().is_empty() {
        return Err(SceneError::damaged("it does not have the parts of a save"));
    }
    let body = file.body(BODY)?;
    let mut input = body.decoder();
    let count = input.read_len()?;
    let parts: Vec<StatePart> =
        (0..count).map(|_| read_part(&mut input, file.replacer())).collect::<Result<_, _>>()?;
    input.finish()?;
    match parts.is_sorted_by(|a, b| a.name < b.name) {
        true => Ok(WorldState { parts }),
        false => Err(SceneError::damaged("its state has a part twice or out of order")),
    }
}

fn read_part(
    input: &mut Decoder<'_>,
    replacer: Option<&AssetReplacer>,
) -> Result<StatePart, DataError> {
    let (name, shape) = (input.read_str()?, Shape::read_from(input)?);
    let (data, shape) = match replacer {
        Some(replacer) => (replacer.rewrite(&shape, 1, input), replacer.new_shape(&shape)),
        None => (shape.read_encoded(input), shape),
    };
    Ok(StatePart { name: name.into(), shape, data: data.map_err(|cause| cause.in_field(name))? })
}
