use dotwork_jobs::Scheduler;

fn main() {
    // A guard is `Sync`, but must be dropped on the thread that made it.
    static LOCKS: (std::sync::Mutex<u8>, std::sync::Mutex<u16>) =
        (std::sync::Mutex::new(0), std::sync::Mutex::new(0));
    let scheduler = Scheduler::default();
    let guard = LOCKS.0.lock().unwrap();
    scheduler.schedule_for(&[], 2, 1, move |_| assert_eq!(*guard, 0));
    scheduler.scope(|scope| {
        let guard = LOCKS.1.lock().unwrap();
        scope.schedule_for(&[], 2, 1, move |_| assert_eq!(*guard, 0));
    });
}
