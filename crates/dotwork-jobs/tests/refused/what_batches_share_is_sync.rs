use dotwork_jobs::Scheduler;

fn main() {
    // One type for each call, since the compiler reports each type once.
    use std::cell::Cell;
    let scheduler = Scheduler::default();
    let cells = (Cell::new(0), Cell::new(0), Cell::new(0), Cell::new(0), Cell::new(0));
    scheduler.for_each_range(2, 1, |_| cells.0.set(1_u8));
    scheduler.for_each_slice(&mut [1, 2], 1, |_, _| cells.1.set(1_u16));
    scheduler.reduce(2, 1, |_| cells.2.set(1_u32), |(), ()| ());
    scheduler.scope(|scope| scope.schedule_for(&[], 2, 1, |_| cells.3.set(1_u64)));
    scheduler.schedule_for(&[], 2, 1, move |_| cells.4.set(1_i8));
}
