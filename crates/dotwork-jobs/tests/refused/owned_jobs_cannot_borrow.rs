use dotwork_jobs::Scheduler;

fn main() {
    let scheduler = Scheduler::default();
    let local = 1;
    scheduler.schedule(&[], || assert_eq!(local, 1));
    scheduler.schedule_for(&[], 1, 1, |_| assert_eq!(local, 1));
    scheduler.background(|| local + 1);
}
