//! This program keeps its objects in Rust's containers, works on them, and then prints where their fields lie.
//! Its allocator never frees, so no address is used twice.
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::RefCell;
use std::collections::{BTreeMap, BinaryHeap, HashMap, LinkedList, VecDeque};
use std::hint::black_box;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

struct Leaking;
unsafe impl GlobalAlloc for Leaking {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 { unsafe { System.alloc(layout) } }
    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}
#[global_allocator]
static ALLOCATOR: Leaking = Leaking;

trait Show { fn show(&self, path: &str); }
macro_rules! scalars { ($($t:ty),*) => { $(impl Show for $t {
    fn show(&self, path: &str) { println!("{:x} {} {}", self as *const _ as usize, size_of::<$t>(), &path[1..]) }
})* } }
scalars!(bool, u8, u16, u32, i32, u64, i64, usize, f32, f64);
macro_rules! record { ($name:ident { $($field:ident: $t:ty),* } $(, $other:ident: $u:ty)*) => {
    #[derive(Default)]
    struct $name { $($field: $t,)* $($other: $u),* }
    impl Show for $name { fn show(&self, path: &str) { $(self.$field.show(&format!("{path}.{}", stringify!($field)));)* } }
} }

record!(Point { x: f32, y: f32, z: f32 });
record!(Body { place: Point, speed: Point, mass: f64, hits: u32, asleep: bool });
record!(Road { to: u32, toll: u16, lanes: u8, length: f64 });
record!(Town { distance: f64, visits: u32, done: bool, centre: Point }, roads: Vec<Road>);
record!(Order { id: u64, price: i64, quantity: u32, filled: u32, buys: bool });
record!(Level { volume: u64, trades: u32, touched: u16 }, waiting: VecDeque<Order>);
record!(Account { balance: i64, limit: i64, orders: u32, frozen: bool });
record!(Tree { key: i32, height: u8, count: usize }, left: Option<Box<Tree>>, right: Option<Box<Tree>>);
record!(Circle { radius: f64, middle: Point, drawn: u32 });
record!(Panel { width: f64, depth: f64, corner: Point, painted: u32 });
record!(Job { cost: u64, tries: u32, urgent: bool });
record!(Totals { sum: f64, least: f64, most: f64, seen: u64 });
record!(Random { state: u64, draws: u32 });

trait Shape: Show { fn area(&self) -> f64; fn shift(&mut self, by: &Point); }
impl Shape for Circle {
    fn area(&self) -> f64 { self.radius * self.radius * 3.14 + self.middle.z as f64 }
    fn shift(&mut self, by: &Point) { self.middle.x += by.y; self.drawn += 1 }
}
impl Shape for Panel {
    fn area(&self) -> f64 { self.width * self.depth }
    fn shift(&mut self, by: &Point) { self.corner.z -= by.x; self.painted += 2; self.width += 1.0 }
}

enum Event { Trade { order: Order, fee: f32 }, Move(Body), Cancel { target: u64, late: bool }, Tick }

impl Random {
    fn below(&mut self, n: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        self.draws += 1;
        (self.state >> 33) as usize % n
    }
}

impl Totals {
    fn add(&mut self, value: f64) {
        self.sum += value;
        self.least = self.least.min(value);
        if value > self.most { self.most = value }
        self.seen += 1;
    }
}

#[inline(never)]
fn simulate(bodies: &mut [Body], totals: &mut Totals) {
    for i in 0..bodies.len() {
        let (before, rest) = bodies.split_at_mut(i);
        let body = &mut rest[0];
        for other in before.iter_mut().filter(|b| !b.asleep) {
            let gap = (other.place.x - body.place.x).abs() + (other.place.z - body.place.z).abs();
            if gap < 9.0 { other.hits += 1; body.speed.y -= other.mass as f32 / (gap + 1.0) }
        }
        body.place.y += body.speed.y;
        body.asleep = body.hits > 3;
    }
    bodies.sort_by(|a, b| a.mass.total_cmp(&b.mass));
    for pair in bodies.windows(2) { totals.add(pair[1].mass - pair[0].speed.y as f64) }
    for (a, b) in bodies.iter().rev().zip(bodies.iter().step_by(2)) { totals.add((a.hits * b.hits) as f64) }
}

#[inline(never)]
fn route(towns: &mut Vec<Town>) {
    let mut open = BinaryHeap::from([(0i64, 0usize)]);
    towns[0].distance = 0.0;
    while let Some((_, at)) = open.pop() {
        if std::mem::replace(&mut towns[at].done, true) { continue }
        for i in 0..towns[at].roads.len() {
            let road = &towns[at].roads[i];
            let (to, through) = (road.to as usize, towns[at].distance + road.length / road.lanes as f64 + road.toll as f64);
            towns[to].visits += 1;
            if through + (towns[to].centre.y as f64) < towns[to].distance { towns[to].distance = through; open.push((-through as i64, to)) }
        }
    }
}

#[inline(never)]
fn trade(book: &mut BTreeMap<i64, Level>, accounts: &mut HashMap<u64, Account>, order: &Order) {
    let account = accounts.entry(order.id % 7).or_default();
    account.orders += 1;
    if account.frozen || order.price < account.limit { return }
    let mut wanted = order.quantity;
    for (price, level) in book.range_mut(..=order.price) {
        level.touched += 1;
        for resting in level.waiting.iter_mut().filter(|o| o.buys != order.buys) {
            let amount = wanted.min(resting.quantity - resting.filled);
            resting.filled += amount;
            wanted -= amount;
            level.volume += amount as u64;
            account.balance -= price * amount as i64 + resting.price;
        }
    }
    let level = book.entry(order.price).or_default();
    level.trades += 1;
    level.waiting.push_back(Order { filled: order.quantity - wanted, ..*order });
    accounts.values_mut().for_each(|a| a.frozen = a.balance < -9000);
}

fn insert(tree: &mut Option<Box<Tree>>, key: i32) -> u8 {
    let node = tree.get_or_insert_with(|| Box::new(Tree { key, ..Tree::default() }));
    node.count += 1;
    if key != node.key { node.height = node.height.max(1 + insert(if key < node.key { &mut node.left } else { &mut node.right }, key)) }
    node.height
}

#[inline(never)]
fn rank(mut tree: &Option<Box<Tree>>, key: i32) -> usize {
    let mut below = 0;
    while let Some(node) = tree {
        if key < node.key { tree = &node.left } else { below += node.left.as_ref().map_or(0, |l| l.count); tree = &node.right }
    }
    below
}

#[inline(never)]
fn replay(events: &mut [Event], shapes: &mut [Box<dyn Shape>], totals: &Mutex<Totals>) {
    for (event, shape) in events.iter_mut().zip(shapes) {
        let value = match event {
            Event::Trade { order, fee } => { order.filled += 1; order.price as f64 * *fee as f64 }
            Event::Move(body) => { shape.shift(&body.speed); body.hits += 1; body.mass }
            Event::Cancel { target, late } => { *late = !*late; *target as f64 }
            Event::Tick => shape.area(),
        };
        totals.lock().unwrap().add(value + shape.area());
    }
}

#[inline(never)]
fn schedule(jobs: &LinkedList<Rc<RefCell<Job>>>, spare: &mut LinkedList<Job>) -> u64 {
    for (job, other) in jobs.iter().zip(spare.iter_mut()) {
        let mut job = job.borrow_mut();
        job.tries += other.tries + 1;
        other.urgent = job.cost > other.cost;
    }
    jobs.iter().filter(|j| j.borrow().tries > 0).map(|j| j.borrow().cost).sum::<u64>() + spare.iter().filter(|j| j.urgent).count() as u64
}

fn show_tree(tree: &Option<Box<Tree>>) {
    if let Some(node) = tree { node.show(""); show_tree(&node.left); show_tree(&node.right) }
}

/// Ends the part of the run that counts.
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn finished() { black_box("finished"); }

fn main() {
    let n = black_box(40);
    let mut random: Box<Random> = black_box(Box::default());
    let mut totals: Box<Totals> = black_box(Box::default());
    let mut bodies: Vec<Body> = (0..n).map(|i| Body { mass: random.below(50) as f64, place: Point { x: i as f32, ..Point::default() }, ..Body::default() }).collect();
    simulate(&mut bodies, &mut totals);
    let mut towns: Vec<Town> = (0..n).map(|_| Town { distance: 1e9, ..Town::default() }).collect();
    for i in 0..4 * n { towns[i % n].roads.push(Road { to: random.below(n) as u32, toll: i as u16, lanes: 2, length: i as f64 }) }
    route(&mut towns);
    let orders: Vec<Order> = (0..n).map(|i| Order { id: i as u64, price: random.below(30) as i64, quantity: 5, filled: 0, buys: i % 2 == 0 }).collect();
    let (mut book, mut accounts, mut tree) = (BTreeMap::new(), HashMap::new(), None);
    for order in &orders { trade(&mut book, &mut accounts, order); insert(&mut tree, order.price as i32); totals.add(rank(&tree, 15) as f64) }
    let mut events: Vec<Event> = (0..n).map(|i| match random.below(4) {
        0 => Event::Trade { order: Order { id: i as u64, ..Order::default() }, fee: 0.5 },
        1 => Event::Move(Body::default()),
        2 => Event::Cancel { target: i as u64, late: false },
        _ => Event::Tick,
    }).collect();
    let mut shapes: Vec<Box<dyn Shape>> = (0..n).map(|i| -> Box<dyn Shape> { if i % 2 == 0 { Box::<Circle>::default() } else { Box::<Panel>::default() } }).collect();
    let shared = Arc::new(Mutex::new(Totals::default()));
    replay(&mut events, &mut shapes, &shared);
    let jobs: LinkedList<_> = (0..n).map(|i| Rc::new(RefCell::new(Job { cost: i as u64, ..Job::default() }))).collect();
    let mut spare: LinkedList<_> = (0..n).map(|_| Job { cost: random.below(n) as u64, tries: 1, urgent: false }).collect();
    black_box(schedule(&jobs, &mut spare));

    finished();
    println!("{:x}", finished as extern "C" fn() as usize);
    random.show(""); totals.show(""); shared.lock().unwrap().show(""); show_tree(&tree);
    bodies.iter().for_each(|b| b.show(""));
    towns.iter().for_each(|t| { t.show(""); t.roads.iter().for_each(|r| r.show("")) });
    orders.iter().for_each(|o| o.show(""));
    book.values().for_each(|l| { l.show(""); l.waiting.iter().for_each(|o| o.show("")) });
    accounts.values().for_each(|a| a.show(""));
    shapes.iter().for_each(|s| s.show(""));
    jobs.iter().for_each(|j| j.borrow().show(""));
    spare.iter().for_each(|j| j.show(""));
    for event in &events {
        match event {
            Event::Trade { order, fee } => { order.show(".order"); fee.show(".fee") }
            Event::Move(body) => body.show(""),
            Event::Cancel { target, late } => { target.show(".target"); late.show(".late") }
            Event::Tick => {}
        }
    }
}
