use dotwork_jobs::Scheduler;

fn main() {
    let scheduler = Scheduler::default();
    let (a, b, c): (*const u8, *const u16, *const u32) = (&0, &0, &0);
    scheduler.schedule(&[], move || _ = a.is_null());
    scheduler.background(move || b.is_null());
    scheduler.scope(|scope| scope.schedule(&[], move || _ = c.is_null()));
}
