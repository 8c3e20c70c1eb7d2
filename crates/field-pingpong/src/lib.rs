#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod clock;
mod ping_pong;
mod swap_pair;

pub use clock::{Clock, InvalidTimestep};
pub use ping_pong::PingPong;
pub use swap_pair::SwapPair;
