use dotwork_jobs::Scheduler;

fn main() {
    let scheduler = Scheduler::default();
    scheduler.background(std::ptr::null::<u16>);
    scheduler.for_each_slice(&mut [std::ptr::null::<u32>()], 1, |_, _| {});
    scheduler.reduce(2, 1, |_| std::ptr::null::<u64>(), |first, _| first);
}
