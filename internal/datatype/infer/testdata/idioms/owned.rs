// "want f: a b" lists field paths that f's accesses must name. Nothing touches a decoy.
#![allow(dead_code)]
use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::Arc;

pub struct Leg { rest: Option<Box<Leg>>, decoy: [u64; 7], miles: u64 }
pub struct Ship { decoy: [u64; 5], cargo: u64, speed: f32, docked: bool }
pub struct Port { decoy: [u64; 2], ships: Vec<Ship>, name: String }
pub enum Order { Wait { decoy: u64 }, Sail { knots: u64 }, Load { decoy0: u64, tons: u64 }, Tow { decoy1: u64, decoy2: u64 } }
pub enum Signal { Flag { decoy: u64 }, Lamp { flashes: u64 }, Horn { decoy0: u64 }, Radio { words: String } }
pub struct Log { decoy: AtomicU64, entries: AtomicU64 }
pub static LOG: Log = Log { decoy: AtomicU64::new(0), entries: AtomicU64::new(0) };

// want boxed: rest miles
#[no_mangle] #[inline(never)]
pub fn boxed(mut leg: &Leg) -> u64 {
    let mut miles = leg.miles;
    while let Some(next) = &leg.rest { leg = next; miles ^= leg.miles; }
    miles
}

// want sliced: docked cargo
#[no_mangle] #[inline(never)]
pub fn sliced(ships: &[Ship]) -> u64 { ships.iter().filter(|ship| ship.docked).fold(1, |n, ship| n.wrapping_mul(ship.cargo)) }

// want zipped: speed cargo
#[no_mangle] #[inline(never)]
pub fn zipped(to: &mut [Ship], from: &[Ship]) { for (a, b) in to.iter_mut().zip(from) { a.speed += b.cargo as i32 as f32; } }

// want vector: ships.len speed
#[no_mangle] #[inline(never)]
pub fn vector(port: &Port, i: usize) -> f32 { port.ships[i].speed }

// want string: name.vec.len
#[no_mangle] #[inline(never)]
pub fn string(port: &Port) -> usize { port.name.len() }

// want queued: cargo
#[no_mangle] #[inline(never)]
pub fn queued(ships: &VecDeque<Ship>, i: usize) -> u64 { ships[i].cargo }

// want hashed: cargo
#[no_mangle] #[inline(never)]
pub fn hashed(ships: &HashMap<u32, Ship>, id: u32) -> u64 { ships.get(&id).map_or(0, |ship| ship.cargo) }

// want matched: Sail.knots Load.tons
#[no_mangle] #[inline(never)]
pub fn matched(order: &Order) -> u64 {
    match order { Order::Sail { knots } => 1000 / (knots | 1), Order::Load { tons, .. } => tons.wrapping_mul(77), _ => 0 }
}

// want niche: Lamp.flashes
#[no_mangle] #[inline(never)]
pub fn niche(signal: &Signal) -> u64 { if let Signal::Lamp { flashes } = signal { 1000 / (flashes | 1) } else { 0 } }

// want counted: borrow cargo
#[no_mangle] #[inline(never)]
pub fn counted(ship: &Rc<RefCell<Ship>>) { ship.borrow_mut().cargo += 1; }

// want shared: speed
#[no_mangle] #[inline(never)]
pub fn shared(ship: &Arc<Ship>) -> f32 { ship.speed }

// want global: entries
#[no_mangle] #[inline(never)]
pub fn global() -> u64 { LOG.entries.fetch_add(1, Ordering::Relaxed) }

fn main() {
    std::hint::black_box([
        boxed as *const (), sliced as _, zipped as _, vector as _, string as _, queued as _, hashed as _,
        matched as _, niche as _, counted as _, shared as _, global as _, &LOG as *const Log as _,
    ]);
}
