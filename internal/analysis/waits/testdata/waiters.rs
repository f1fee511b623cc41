// Threads that wait for known reasons: see waiters.c.
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{mpsc, Arc, Condvar, Mutex, RwLock};
use std::{hint::black_box, thread, time::Duration};

#[derive(Default)]
struct Cache {
    entries: Mutex<u64>,
    settings: RwLock<u64>,
}

impl Cache {
    #[inline(never)]
    fn count(&self) -> u64 {
        *self.entries.lock().unwrap() // waits field lock Cache.entries holder
    }

    #[inline(never)]
    fn peek(&self) -> u64 {
        *self.settings.read().unwrap() // waits reader lock Cache.settings holder
    }
}

static TABLE: Mutex<u64> = Mutex::new(0);
static IS_READY: Mutex<bool> = Mutex::new(false);
static READY: Condvar = Condvar::new();
static HOLDING: AtomicBool = AtomicBool::new(false);

fn start(name: &str, cache: &Arc<Cache>, work: impl FnOnce(&Cache) + Send + 'static) -> thread::JoinHandle<()> {
    let cache = cache.clone();
    thread::Builder::new().name(name.into()).spawn(move || work(black_box(&cache))).unwrap()
}

fn main() {
    let cache = Arc::new(Cache::default());
    let (sender, receiver) = mpsc::channel();
    let mut threads = vec![start("holder", &cache, move |cache| {
        let held = (TABLE.lock(), cache.entries.lock(), cache.settings.write());
        HOLDING.store(true, Ordering::SeqCst);
        thread::sleep(Duration::from_millis(300)); // waits holder sleep - [timer]
        drop(held);
        *IS_READY.lock().unwrap() = true;
        READY.notify_one();
        sender.send(1).unwrap();
    })];
    while !HOLDING.load(Ordering::SeqCst) {
        thread::sleep(Duration::from_micros(100));
    }
    threads.push(start("global", &cache, |_| {
        *TABLE.lock().unwrap() += 1; // waits global lock TABLE holder
    }));
    threads.push(start("field", &cache, |cache| _ = black_box(cache.count())));
    threads.push(start("reader", &cache, |cache| _ = black_box(cache.peek())));
    threads.push(start("listener", &cache, |_| {
        drop(READY.wait_while(IS_READY.lock().unwrap(), |is_ready| !*is_ready)); // waits listener condition READY holder
    }));
    threads.push(start("consumer", &cache, move |_| {
        receiver.recv().unwrap(); // waits consumer condition 0x holder
    }));
    threads.into_iter().for_each(|thread| thread.join().unwrap());
}
