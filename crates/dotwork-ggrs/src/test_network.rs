//! A bad network inside one process.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::rc::Rc;

use dotwork_ecs::Random;

use crate::Transport;

/// A network in memory that delays, reorders and drops datagrams, for testing a game's sessions
/// together. Its time passes only by [`tick`](Self::tick). Clones are the same network.
///
/// ```
/// use dotwork_ggrs::{TestNetwork, Transport};
///
/// let network = TestNetwork::new(7).with_delay(1..=1);
/// let (mut near, mut far) = (network.endpoint(0), network.endpoint(1));
/// near.send(&1, b"hello");
/// assert_eq!(far.receive(), None);
/// network.tick();
/// assert_eq!(far.receive(), Some((0, b"hello".to_vec())));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct TestNetwork(Rc<RefCell<Wires>>);

#[derive(Debug)]
struct Wires {
    random: Random,
    delay: RangeInclusive<u32>,
    loss: f32,
    now: u64,
    sent: u64,
    /// For each endpoint, its datagrams and their senders, by when they arrive and were sent.
    on_the_way: BTreeMap<u32, BTreeMap<(u64, u64), (u32, Vec<u8>)>>,
}

impl TestNetwork {
    /// A network that delivers everything at once. `seed` decides its later misfortunes.
    pub fn new(seed: u64) -> Self {
        let (random, on_the_way) = (Random::new(seed), BTreeMap::new());
        let wires = Wires { random, delay: 0..=0, loss: 0.0, now: 0, sent: 0, on_the_way };
        Self(Rc::new(RefCell::new(wires)))
    }

    /// Has each datagram take a random number of ticks in this range, so that some overtake others.
    pub fn with_delay(self, ticks: RangeInclusive<u32>) -> Self {
        self.0.borrow_mut().delay = ticks;
        self
    }

    /// Has this share of the datagrams get lost, from 0 to 1.
    pub fn with_loss(self, share: f32) -> Self {
        self.0.borrow_mut().loss = share;
        self
    }

    /// The transport of the machine at `address`.
    pub fn endpoint(&self, address: u32) -> TestEndpoint {
        self.0.borrow_mut().on_the_way.entry(address).or_default();
        TestEndpoint { network: self.clone(), address }
    }

    /// Lets one tick pass. Call it once for each frame.
    pub fn tick(&self) {
        self.0.borrow_mut().now += 1;
    }
}

/// One machine's [`Transport`] in a [`TestNetwork`], which has an example.
#[derive(Clone, Debug)]
pub struct TestEndpoint {
    network: TestNetwork,
    address: u32,
}

impl Transport for TestEndpoint {
    type Address = u32;

    fn send(&mut self, to: &u32, datagram: &[u8]) {
        let wires = &mut *self.network.0.borrow_mut();
        let (least, most) = (*wires.delay.start(), *wires.delay.end());
        let delay = least + wires.random.below(most.saturating_sub(least).saturating_add(1));
        let is_lost = wires.random.range(0.0..1.0) < wires.loss;
        wires.sent += 1;
        if let Some(queue) = wires.on_the_way.get_mut(to).filter(|_| !is_lost) {
            let arrival = wires.now + u64::from(delay);
            queue.insert((arrival, wires.sent), (self.address, datagram.to_vec()));
        }
    }

    fn receive(&mut self) -> Option<(u32, Vec<u8>)> {
        let wires = &mut *self.network.0.borrow_mut();
        let first = wires.on_the_way.get_mut(&self.address)?.first_entry()?;
        (first.key().0 <= wires.now).then(|| first.remove())
    }
}
