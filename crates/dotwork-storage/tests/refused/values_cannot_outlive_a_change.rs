use dotwork_storage::{LinkedGroup, Store};

fn main() {
    let mut store = Store::new();
    let entity = store.spawn(LinkedGroup::new());
    let snapshot = store.snapshot().unwrap();

    let group = store.get::<LinkedGroup>(entity).unwrap();
    store.destroy(entity);
    drop(group.to_vec());

    let group = store.get::<LinkedGroup>(entity).unwrap();
    store.restore(&snapshot).unwrap();
    drop(group.to_vec());

    let first = store.get_mut::<LinkedGroup>(entity).unwrap();
    let second = store.get_mut::<LinkedGroup>(entity).unwrap();
    first.append(second);
}
