// SPDX-License-Identifier: GPL-2.0
// java Service lock|monitor|semaphore|queue|busy|gc|deadlock|idle
import java.lang.management.ManagementFactory;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;

public class Service
{
	interface Step
	{
		void run() throws InterruptedException;
	}

	static final int WORKERS = 5, WARM_UP_CALLS = 300000;
	static final AtomicLong waitedNs = new AtomicLong();
	static final ReentrantLock ledger = new ReentrantLock();
	static final Object stock = new Object(), orders = new Object();
	static final Semaphore permits = new Semaphore(1);
	static final BlockingQueue<Object> pool = new ArrayBlockingQueue<>(1);
	static final Object[] heap = new Object[400000];
	static volatile int holdMs;
	static volatile long sink;

	static void hold(long began) throws InterruptedException
	{
		waitedNs.addAndGet(System.nanoTime() - began);
		if (holdMs > 0)
			Thread.sleep(holdMs);
	}

	static void post() throws InterruptedException
	{
		long began = System.nanoTime();

		ledger.lock();
		hold(began);
		ledger.unlock();
	}

	static void reserve() throws InterruptedException
	{
		long began = System.nanoTime();

		synchronized (stock) {
			hold(began);
		}
	}

	static void admit() throws InterruptedException
	{
		long began = System.nanoTime();

		permits.acquire();
		hold(began);
		permits.release();
	}

	static void borrow() throws InterruptedException
	{
		long began = System.nanoTime();
		Object connection = pool.take();

		hold(began);
		pool.put(connection);
	}

	// Each hold outlasts what is left of a quota.
	static void compute()
	{
		long began = System.nanoTime();

		ledger.lock();
		waitedNs.addAndGet(System.nanoTime() - began);
		for (int i = 0; i < holdMs * 1000000; i++)
			sink += i;
		ledger.unlock();
	}

	static void allocate()
	{
		for (int i = 0; i < holdMs * 500; i++) {
			heap[ThreadLocalRandom.current().nextInt(heap.length)] =
				new byte[64];
			heap[0] = new byte[2000];
		}
	}

	static void takeBoth(Object first, Object second)
		throws InterruptedException
	{
		synchronized (first) {
			Thread.sleep(300);
			synchronized (second) {
				sink++;
			}
		}
	}

	static void start(Step step)
	{
		new Thread(() -> {
			try {
				while (true) {
					step.run();
					Thread.sleep(1);
				}
			} catch (InterruptedException e) {
				throw new IllegalStateException(e);
			}
		}).start();
	}

	static void startWorkers(Step step) throws InterruptedException
	{
		for (int i = 0; i < WARM_UP_CALLS; i++)
			step.run();
		holdMs = 4;
		for (int i = 0; i < WORKERS; i++)
			start(step);
	}

	static void deadlock() throws InterruptedException
	{
		start(() -> takeBoth(stock, orders));
		start(() -> takeBoth(orders, stock));
		while (ManagementFactory.getThreadMXBean()
			       .findDeadlockedThreads() == null)
			Thread.sleep(100);
	}

	public static void main(String[] args) throws InterruptedException
	{
		ExecutorService executor = Executors.newFixedThreadPool(16);
		Runnable tick = () -> executor.submit(() -> sink++);

		pool.put(new Object());
		Executors.newScheduledThreadPool(2).scheduleAtFixedRate(
			tick, 0, 20, TimeUnit.MILLISECONDS);
		switch (args[0]) {
		case "lock" -> startWorkers(Service::post);
		case "monitor" -> startWorkers(Service::reserve);
		case "semaphore" -> startWorkers(Service::admit);
		case "queue" -> startWorkers(Service::borrow);
		case "busy" -> startWorkers(Service::compute);
		case "gc" -> startWorkers(Service::allocate);
		case "deadlock" -> deadlock();
		}
		while (true) {
			System.out.println(System.nanoTime() / 1e9 + " " +
					   waitedNs.get() / 1e9);
			Thread.sleep(100);
		}
	}
}
