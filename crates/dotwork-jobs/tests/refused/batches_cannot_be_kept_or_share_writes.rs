use dotwork_jobs::Scheduler;

fn main() {
    let scheduler = Scheduler::default();
    let kept = std::sync::Mutex::new(Vec::new());
    scheduler.for_each_slice(&mut [1, 2], 1, |_, part| kept.lock().unwrap().push(part));

    let mut count = 0;
    scheduler.for_each_range(2, 1, |_| count += 1);
}
