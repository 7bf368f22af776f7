// SPDX-License-Identifier: GPL-2.0
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** contend.c with Java's synchronized and ReentrantLock, once they are compiled. */
final class Contend extends Thread
{
	private enum Role { HOT, COOL, IDLE }

	private static final Object hot = new Object();
	private static final ReentrantLock cool = new ReentrantLock();
	private static long waitedNs;
	private final Role role;

	private Contend(Role role)
	{
		this.role = role;
	}

	private static void useHot(long holdNs)
	{
		final long start = System.nanoTime();

		synchronized (hot) {
			waitedNs += System.nanoTime() - start;
			LockSupport.parkNanos(holdNs);
		}
	}

	private static void useCool(long holdNs)
	{
		cool.lock();
		try {
			LockSupport.parkNanos(holdNs);
		} finally {
			cool.unlock();
		}
	}

	@Override public void run()
	{
		while (role == Role.IDLE && !isInterrupted())
			LockSupport.park();
		for (int i = 0; role != Role.IDLE && i < 20; i++) {
			if (role == Role.HOT)
				useHot(20_000_000);
			else
				useCool(1_000_000);
			LockSupport.parkNanos(500_000);
		}
	}

	public static void main(String[] args) throws InterruptedException
	{
		final Contend[] threads = new Contend[13];

		/* While the compiler has a queue, the JVM raises its thresholds. */
		Thread.sleep(1000);
		/* Enough for the first compiler, which inlines ReentrantLock.lock(). */
		for (int i = 0; i < 1000; i++) {
			useHot(0);
			useCool(0);
		}
		Thread.sleep(1000);
		waitedNs = 0;

		for (int i = 0; i < threads.length; i++) {
			threads[i] = new Contend(i < 3 ? Role.HOT :
						 i < 5 ? Role.COOL :
							 Role.IDLE);
			threads[i].start();
		}
		for (final Contend thread : threads) {
			if (thread.role == Role.IDLE)
				thread.interrupt();
			thread.join();
		}
		System.out.println(waitedNs);
	}
}
