//! What carries a session's datagrams.

use std::fmt::Debug;
use std::hash::Hash;
use std::io;
use std::net::{SocketAddr, ToSocketAddrs, UdpSocket};

/// Sends and receives datagrams without waiting. They may be lost, repeated or out of order, but each
/// must arrive whole or not at all. Implement it for a relay service, WebRTC or an encrypted channel.
///
/// ```
/// use std::sync::mpsc::{Receiver, Sender};
///
/// /// One end of a pair of channels, which has only the other end to talk to.
/// struct Pipe(Sender<Vec<u8>>, Receiver<Vec<u8>>);
///
/// impl dotwork_ggrs::Transport for Pipe {
///     type Address = ();
///
///     fn send(&mut self, _: &(), datagram: &[u8]) {
///         _ = self.0.send(datagram.to_vec());
///     }
///
///     fn receive(&mut self) -> Option<((), Vec<u8>)> {
///         Some(((), self.1.try_recv().ok()?))
///     }
/// }
/// ```
pub trait Transport {
    /// What tells the other machines apart.
    type Address: Clone + Eq + Hash + Debug;

    /// Sends a datagram, or drops it. Most are far under 1,200 bytes.
    fn send(&mut self, to: &Self::Address, datagram: &[u8]);

    /// The next datagram that has arrived and its sender, if there is one.
    fn receive(&mut self) -> Option<(Self::Address, Vec<u8>)>;
}

/// A UDP socket as a [`Transport`]. Nothing that it carries is encrypted.
///
/// ```
/// let socket = dotwork_ggrs::Udp::bind("127.0.0.1:0")?;
/// assert_ne!(socket.local_address()?.port(), 0);
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Udp {
    socket: UdpSocket,
    /// It has room for any datagram, so none is cut short.
    buffer: Box<[u8]>,
}

impl Udp {
    /// Opens a socket at `address`. With port 0 the system chooses one, as suits a guest.
    pub fn bind(address: impl ToSocketAddrs) -> io::Result<Self> {
        let socket = UdpSocket::bind(address)?;
        socket.set_nonblocking(true)?;
        Ok(Self { socket, buffer: vec![0; 1 << 16].into() })
    }

    /// The address that it is bound to.
    pub fn local_address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }
}

impl Transport for Udp {
    type Address = SocketAddr;

    fn send(&mut self, to: &SocketAddr, datagram: &[u8]) {
        // A failure is a lost datagram, which the session allows for.
        _ = self.socket.send_to(datagram, to);
    }

    fn receive(&mut self) -> Option<(SocketAddr, Vec<u8>)> {
        loop {
            match self.socket.recv_from(&mut self.buffer) {
                Ok((len, from)) => return Some((from, self.buffer[..len].to_vec())),
                // This is how Windows says that an earlier datagram found nobody listening.
                Err(error) if error.kind() == io::ErrorKind::ConnectionReset => {}
                Err(_) => return None,
            }
        }
    }
}

impl Debug for Udp {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Udp").field(&self.socket).finish()
    }
}
