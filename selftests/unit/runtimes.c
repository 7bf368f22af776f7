// SPDX-License-Identifier: GPL-2.0
/* Each runtime's stacks mean what the manual says. */
#include <stdio.h>

#include "tracer/analysis/rules.h"
#include "tracer/analysis/runtimes.h"
#include "unit.h"

/* Frames are innermost first. "FILE!" holds for the frames that follow too. */
#define COND "libc.so.6! pthread_cond_wait "
#define TIMED "libc.so.6! pthread_cond_timedwait "
#define MUTEX "libc.so.6! pthread_mutex_lock "
#define EPOLL "libc.so.6! epoll_wait "
#define SYSCALL "libc.so.6!syscall "
#define JVM COND "libjvm.so!PlatformEvent::park "
#define JUC "java.util.concurrent."
#define AQS JUC "locks.AbstractQueuedSynchronizer"
#define PARK JVM "!jdk.internal.misc.Unsafe.park " JUC "locks.LockSupport.park "
#define ACQUIRE PARK AQS ".acquire "
#define AWAIT PARK AQS "$ConditionObject.await "
#define PY_PARK "libc.so.6! python3.13!_PySemaphore_Wait _PyParkingLot_Park "
#define PY_SEM "libc.so.6! python3.13!PyThread_acquire_lock_timed "
#define LOOP " python3.13!_PyEval_EvalFrameDefault"
#define LATCH EPOLL "postgres!WaitEventSetWait WaitLatch "
#define HEAVY LATCH "ProcSleep postgres! LockAcquireExtended "
#define INNODB TIMED "mariadbd! mariadbd! mariadbd! mariadbd! "
#define ABSL SYSCALL "libabsl_synchronization.so!absl::lts::Mutex::Block "

static const struct example {
	enum meaning meaning;
	/* The rule's name for it, or else the call site. NULL for any. */
	const char *name, *stack;
} examples[] = {
	{ MEANING_IDLE, NULL, JVM "Monitor::wait VMThread::run" },
	{ MEANING_IDLE, NULL, JVM "WatcherThread::sleep WatcherThread::run" },
	{ MEANING_IDLE, NULL, JVM "WorkerThread::run" },
	{ MEANING_MUTEX, "WorkerThread::run", MUTEX "app!WorkerThread::run" },
	{ MEANING_IDLE, NULL,
	  ACQUIRE JUC
	  "Semaphore.tryAcquire org.eclipse.jetty.util.thread.ReservedThreadExecutor$ReservedThread.waitForTask" },
	{ MEANING_IDLE, NULL, JVM "Monitor::wait ConcurrentGCThread::run" },
	{ MEANING_IDLE, NULL,
	  JVM
	  "SafepointSynchronize::block CompileBroker::compiler_thread_loop" },
	{ MEANING_IDLE, NULL,
	  JVM "Monitor::wait ServiceThread::service_thread_entry" },
	{ MEANING_IDLE, NULL, JVM "os::signal_wait" },
	{ MEANING_IDLE, NULL, JVM "JVM_WaitForReferencePendingList" },
	{ MEANING_IDLE, NULL, JVM "Threads::destroy_vm" },
	{ MEANING_IDLE, NULL, "libc.so.6! libjli.so!CallJavaMainInNewThread" },
	{ MEANING_IDLE, NULL, AWAIT JUC "ThreadPoolExecutor.getTask" },
	{ MEANING_IDLE, NULL, PARK JUC "ForkJoinPool.awaitWork" },
	{ MEANING_IDLE, NULL, AWAIT "java.lang.ref.ReferenceQueue.remove" },
	{ MEANING_PAUSE, "JVM safepoint",
	  JVM "SafepointSynchronize::block ObjectMonitor::enter !App.f" },
	{ MEANING_PAUSE, "JVM safepoint", JVM "VMThread::execute !App.f" },
	{ MEANING_PAUSE, "JVM safepoint",
	  MUTEX
	  "libjvm.so!Mutex::lock GenCollectedHeap::mem_allocate_work !App.f" },
	{ MEANING_PAUSE, "JVM safepoint",
	  MUTEX "libjvm.so!G1CollectedHeap::attempt_allocation_slow !App.f" },
	{ MEANING_PAUSE, "JVM safepoint", JVM "GCLocker::stall_until_clear" },
	{ MEANING_PAUSE, "JVM allocation stall",
	  JVM "ZPageAllocator::alloc_page_stall" },
	{ MEANING_PAUSE, "JVM allocation stall",
	  JVM "ShenandoahControlThread::handle_alloc_failure" },
	{ MEANING_MONITOR, "App.f",
	  JVM
	  "ObjectMonitor::EnterI ObjectMonitor::enter !monitorenter_nofpu App.f" },
	{ MEANING_MONITOR, "App.f",
	  JVM "ObjectMonitor::ReenterI !java.lang.Object.wait App.f" },
	{ MEANING_MONITOR, "App.f",
	  JVM "libjvm.so! !_complete_monitor_locking_Java App.f" },
	{ MEANING_NONE, "App.f",
	  JVM "ObjectMonitor::wait !java.lang.Object.wait App.f" },
	{ MEANING_LOCK, "App.f",
	  ACQUIRE JUC "locks.ReentrantLock$Sync.lock " JUC
		      "locks.ReentrantLock.lock App.f" },
	{ MEANING_LOCK, "App.f",
	  ACQUIRE JUC "locks.ReentrantLock.tryLock App.f" },
	{ MEANING_LOCK, "App.f",
	  ACQUIRE JUC "locks.ReentrantReadWriteLock$ReadLock.lock App.f" },
	{ MEANING_LOCK, "App.f",
	  ACQUIRE JUC "locks.ReentrantReadWriteLock$WriteLock.tryLock App.f" },
	{ MEANING_LOCK, "App.f",
	  PARK JUC "locks.StampedLock.acquireWrite App.f" },
	{ MEANING_LOCK, "App.f", ACQUIRE AQS "$ConditionObject.await App.f" },
	{ MEANING_NONE, "App.f", ACQUIRE JUC "CountDownLatch.await App.f" },
	{ MEANING_NONE, "App.f", AWAIT JUC "ArrayBlockingQueue.take App.f" },
	{ MEANING_RESOURCE, "App.f", AWAIT JUC "ArrayBlockingQueue.put App.f" },
	{ MEANING_RESOURCE, "App.f", ACQUIRE JUC "Semaphore.acquire App.f" },
	{ MEANING_RESOURCE, "App.f",
	  PARK
	  "com.zaxxer.hikari.util.ConcurrentBag.borrow com.zaxxer.hikari.HikariDataSource.getConnection App.f" },
	{ MEANING_RESOURCE, "App.f",
	  AWAIT
	  "org.apache.commons.pool2.impl.LinkedBlockingDeque.takeFirst App.f" },

	{ MEANING_GIL, "Python's GIL", TIMED "python3.13!take_gil" },
	{ MEANING_GIL, "Python's GIL",
	  TIMED "python3.13! PyEval_RestoreThread" },
	{ MEANING_GIL, "Python's GIL", TIMED "libpython3.12.so.1.0!" },
	{ MEANING_GIL, "Python's GIL", COND "python3.13!drop_gil" },
	{ MEANING_GIL, "Python's GIL", COND "python3.13! _Py_HandlePending" },
	{ MEANING_GIL, "Python's GIL", COND "libpython3.12.so.1.0!" LOOP },
	{ MEANING_NONE, "", TIMED "app! f" },
	{ MEANING_NONE, NULL,
	  PY_SEM "python3.13! !py::_shutdown:/threading.py" LOOP },
	{ MEANING_NONE, NULL,
	  PY_SEM "_queue_SimpleQueue_get !py::f:a.py" LOOP },
	{ MEANING_LOCK, "py::f:a.py",
	  PY_PARK "python3.13! _PyObject_MakeTpCall !py::f:a.py" LOOP },
	{ MEANING_LOCK, "py::f:a.py", PY_SEM "python3.13! !py::f:a.py" LOOP },
	/* The function is not known, and its caller proves nothing. */
	{ MEANING_NONE, "_PyEval_EvalFrameDefault",
	  PY_SEM "python3.13!" LOOP " !py::f:a.py" LOOP },
	{ MEANING_NONE, "", PY_PARK "_queue.so! !py::f:a.py" LOOP },
	{ MEANING_NONE, "py::Condition.wait:/threading.py",
	  PY_PARK "!py::Condition.wait:/threading.py" LOOP },
	{ MEANING_NONE, NULL,
	  PY_SEM "!py::Thread._wait_for_tstate_lock:/threading.py" LOOP },
	{ MEANING_NONE, "py::f:a.py",
	  PY_PARK "PyEvent_WaitTimed !py::f:a.py" LOOP },
	{ MEANING_IDLE, NULL,
	  PY_PARK
	  "_queue.so! python3.13! !py::_worker:/futures/thread.py" LOOP },
	{ MEANING_IDLE, NULL,
	  PY_SEM "python3.13! !py::_worker:/futures/thread.py" LOOP },

	{ MEANING_LOCK, "row lock", HEAVY "XactLockTableWait heap_update" },
	{ MEANING_LOCK, "row lock", HEAVY "LockTuple postgres! heap_update" },
	{ MEANING_LOCK, "table lock", HEAVY "LockRelationOid relation_open" },
	{ MEANING_LOCK, "advisory lock", HEAVY "pg_advisory_xact_lock_int8" },
	{ MEANING_LOCK, "VirtualXactLock",
	  LATCH "ProcSleep LockAcquire VirtualXactLock" },
	{ MEANING_LOCK, "XLogFlush",
	  "libc.so.6! postgres!PGSemaphoreLock LWLockAcquireOrWait XLogFlush" },
	{ MEANING_IDLE, NULL, EPOLL "postgres!WaitEventSetWait secure_read" },
	{ MEANING_IDLE, NULL,
	  EPOLL "postgres!WaitEventSetWait postgres! PostmasterMain" },
	{ MEANING_IDLE, NULL,
	  LATCH
	  "CheckpointerMain postmaster_child_launch postgres! PostmasterMain" },
	{ MEANING_NONE, "pg_sleep",
	  LATCH "pg_sleep PostgresMain postgres! PostmasterMain" },

	{ MEANING_LOCK, "InnoDB row lock", TIMED "mariadbd!lock_wait" },
	{ MEANING_LOCK, "InnoDB row lock",
	  COND "mysqld!lock_wait_suspend_thread" },
	{ MEANING_LOCK, "InnoDB row lock", INNODB "handler::ha_write_row" },
	{ MEANING_LOCK, "InnoDB row lock",
	  INNODB "mariadbd! handler::ha_rnd_next" },
	{ MEANING_NONE, "", INNODB "mariadbd! mariadbd! handler::ha_rnd_next" },
	{ MEANING_LOCK, "metadata lock",
	  TIMED "mariadbd!MDL_wait::timed_wait" },
	{ MEANING_LOCK, "table lock", TIMED "mariadbd! thr_multi_lock" },
	{ MEANING_IDLE, NULL,
	  "libc.so.6!poll mariadbd!vio_io_wait mariadbd! my_net_read_packet do_command" },
	{ MEANING_IDLE, NULL,
	  "libc.so.6!poll mariadbd!handle_connections_sockets" },
	{ MEANING_IDLE, NULL,
	  COND "mariadbd!tpool::thread_pool_generic::wait_for_tasks" },
	{ MEANING_IDLE, NULL, TIMED "mariadbd!Thread_cache::park" },

	{ MEANING_IDLE, NULL, EPOLL "redis-server! aeMain" },
	{ MEANING_IDLE, NULL, COND "redis-server!bioProcessBackgroundJobs" },

	{ MEANING_LOCK, "f", "libc.so.6! nginx!ngx_shmtx_lock f" },
	{ MEANING_IDLE, NULL, EPOLL "nginx! ngx_process_events_and_timers" },
	{ MEANING_IDLE, NULL,
	  "libc.so.6!sigsuspend nginx!ngx_master_process_cycle" },
	{ MEANING_IDLE, NULL, COND "nginx!ngx_thread_cond_wait" },

	{ MEANING_IDLE, NULL, "libc.so.6!epoll_pwait libuv.so.1!" },
	{ MEANING_IDLE, NULL, "libc.so.6!epoll_pwait node!uv__io_poll" },
	{ MEANING_MUTEX, "f", MUTEX "libuv.so.1!uv_mutex_lock app!f" },

	{ MEANING_IDLE, NULL, COND "libjemalloc.so.2!" },
	{ MEANING_MUTEX, "f", MUTEX "libjemalloc.so.2! malloc app!f" },

	{ MEANING_LOCK, "f",
	  SYSCALL "libtbb.so.12!tbb::detail::r1::wait_on_address app!f" },
	{ MEANING_IDLE, NULL, SYSCALL "libtbb.so.12! libc.so.6!" },

	{ MEANING_LOCK, "f",
	  ABSL "absl::lts::Mutex::LockSlow absl::lts::Mutex::Lock app!f" },
	{ MEANING_NONE, "f",
	  ABSL "absl::lts::Mutex::LockSlow absl::lts::Mutex::LockWhen app!f" },
	{ MEANING_NONE, "f",
	  ABSL
	  "absl::lts::Mutex::LockSlowLoop absl::lts::Mutex::AwaitCommon app!f" },

	{ MEANING_MUTEX, "f",
	  SYSCALL "app!std::sys::sync::mutex::futex::Mutex::lock_contended f" },
	{ MEANING_MUTEX, "f",
	  SYSCALL
	  "app!std::sys::sync::rwlock::futex::RwLock::read_contended f" },
	{ MEANING_MUTEX, "f",
	  SYSCALL
	  "app!std::sys::sync::rwlock::futex::RwLock::write_contended f" },
	{ MEANING_LOCK, "f",
	  SYSCALL "app!parking_lot::raw_mutex::RawMutex::lock_slow f" },

	{ MEANING_IDLE, NULL, "app!runtime.netpoll runtime.findRunnable" },
	{ MEANING_IDLE, NULL,
	  "app!runtime.futex.abi0 runtime.notesleep runtime.stopm" },
	{ MEANING_IDLE, NULL, "app!runtime.usleep.abi0 runtime.sysmon" },

	{ MEANING_MUTEX, "f",
	  "libc.so.6!pthread_rwlock_wrlock app!std::shared_mutex::lock f" },
	{ MEANING_MUTEX, "f",
	  "app!__timedwait_cp __pthread_mutex_timedlock f" },
	{ MEANING_NONE, "f", COND "app!f" },
};

struct made_stack {
	char *text;
	struct symbol symbols[32];
	const struct symbol *frames[32];
	struct stack stack;
};

static void make_stack(struct made_stack *made, const char *text)
{
	const char *file = "";
	char *rest;
	size_t nr = 0;

	made->text = xstrdup(text);
	for (char *word = strtok_r(made->text, " ", &rest); word;
	     word = strtok_r(NULL, " ", &rest), nr++) {
		if (strchr(word, '!'))
			file = strsep(&word, "!");
		made->symbols[nr] = (struct symbol){ SYMBOL_CODE, word, file };
		made->frames[nr] = &made->symbols[nr];
	}
	made->stack = (struct stack){ .nr_frames = nr, .frames = made->frames };
}

TEST(runtimes_stacks_mean_what_they_should)
{
	for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
		const struct example *example = &examples[i];
		struct map cache = { 0 };
		struct made_stack made;
		struct reading reading;
		const char *name;

		make_stack(&made, example->stack);
		reading = runtimes_read(&cache, &made.stack);
		name = reading.name	     ?:
			       reading.frame ? reading.frame->name :
					       "?";
		if (reading.meaning != example->meaning ||
		    (example->name && !streq(name, example->name)))
			fail_msg("%s: got %d, '%s'", example->stack,
				 reading.meaning, name);
		map_free(&cache, NULL);
		free(made.text);
	}
}

static bool is_in_an_example(const struct pattern *pattern)
{
	bool found = false;

	for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
		struct made_stack made;

		make_stack(&made, examples[i].stack);
		for (size_t f = 0; f < made.stack.nr_frames; f++)
			found |= pattern_fits(pattern, made.frames[f]);
		free(made.text);
	}
	return found;
}

TEST(runtimes_no_rule_lacks_an_example)
{
	FILE *file = fmemopen((char *)builtin_runtimes,
			      strlen(builtin_runtimes), "r");
	struct rules rules = { 0 };

	assert_int_equal(rules_parse(&rules, file, "built-in"), 0);
	for (size_t i = 0; i < rules.nr_patterns; i++)
		if (rules.patterns[i].role == ROLE_RULE &&
		    !is_in_an_example(&rules.patterns[i]))
			fail_msg("none has %s", rules.patterns[i].function);
	rules_free(&rules);
	fclose(file);
}
