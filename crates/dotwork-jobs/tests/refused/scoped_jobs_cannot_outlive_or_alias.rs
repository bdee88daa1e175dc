use dotwork_jobs::Scheduler;

fn main() {
    let scheduler = Scheduler::default();
    scheduler.scope(|scope| {
        let local = 1;
        scope.schedule(&[], || assert_eq!(local, 1));
        scope.schedule_for(&[], 1, 1, |_| assert_eq!(local, 1));
    });

    let mut count = 0;
    scheduler.scope(|scope| {
        scope.schedule(&[], || count += 1);
        scope.schedule(&[], || count += 1);
    });

    let mut escaped = None;
    scheduler.scope(|scope| escaped = Some(scope));
}
