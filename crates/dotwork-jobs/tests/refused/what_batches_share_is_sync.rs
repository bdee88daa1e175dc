use dotwork_jobs::Scheduler;

fn main() {
    let scheduler = Scheduler::default();
    let cell = std::cell::Cell::new(0);
    scheduler.for_each_range(2, 1, |_| cell.set(1));
    scheduler.for_each_slice(&mut [1, 2], 1, |_, _| cell.set(1));
    scheduler.reduce(2, 1, |_| cell.set(1), |(), ()| ());
    scheduler.scope(|scope| scope.schedule_for(&[], 2, 1, |_| cell.set(1)));
    scheduler.schedule_for(&[], 2, 1, move |_| cell.set(1));
}
