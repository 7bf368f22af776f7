// SPDX-License-Identifier: GPL-2.0
/*
 * Whose doing a wakeup by a local TCP or UDP packet is.
 *
 * The loopback device queues a packet for a softirq, which runs as the sender turns
 * bottom halves on again. But a softirq may also run above any task that an interrupt
 * fell on, and deliver anyone's packets. So the task counts as the waker only from the
 * moment its own packet is received until the end of that poll, which takes in the
 * replies that the kernel makes by itself.
 */
#include "loopback.h"

#include <linux/netdevice.h>
#include <trace/events/napi.h>
#include <trace/events/net.h>

#include "tracepoints.h"

/**
 * struct delivery - One CPU's. Written with bottom halves off.
 * @sender: The task that last queued a packet; only ever compared
 * @packet: That packet, until it is received; likewise
 * @reached: It has been received, in this poll
 * @in_hand: And the packet being received is from the loopback device
 */
struct delivery {
	const struct task_struct *sender;
	const struct sk_buff *packet;
	bool reached, in_hand;
};

static DEFINE_PER_CPU(struct delivery, deliveries);
static unsigned int nr_followers;
static bool following;

static void on_netif_rx(void *data, struct sk_buff *skb)
{
	if (!in_task() || !(skb->dev->flags & IFF_LOOPBACK))
		return;
	this_cpu_write(deliveries.sender, current);
	this_cpu_write(deliveries.packet, skb);
}

/* Where a thread of the kernel's delivers, as on PREEMPT_RT, that thread is the waker. */
static void on_netif_receive_skb(void *data, struct sk_buff *skb)
{
	if (skb == this_cpu_read(deliveries.packet)) {
		this_cpu_write(deliveries.packet, NULL);
		this_cpu_write(deliveries.reached, !!in_serving_softirq());
	}
	this_cpu_write(deliveries.in_hand,
		       this_cpu_read(deliveries.reached) && skb->dev->flags & IFF_LOOPBACK);
}

static void on_napi_poll(void *data, struct napi_struct *napi, int work, int budget)
{
	this_cpu_write(deliveries.reached, false);
	this_cpu_write(deliveries.in_hand, false);
}

/* The one that forgets is attached first, and detached last. */
static struct lockstat_probe loopback_probes[] = {
	LOCKSTAT_PROBE(napi_poll),
	LOCKSTAT_PROBE(netif_receive_skb),
	LOCKSTAT_PROBE(netif_rx),
};

bool lockstat_loopback_is_delivering(void)
{
	return !hardirq_count() && this_cpu_read(deliveries.in_hand) &&
	       this_cpu_read(deliveries.sender) == current;
}

/* Without the probes, such wakeups have no waker, as any other interrupt's. */
void lockstat_loopback_follow(void)
{
	check_trace_callback_type_netif_rx(on_netif_rx);
	check_trace_callback_type_netif_receive_skb(on_netif_receive_skb);
	check_trace_callback_type_napi_poll(on_napi_poll);

	if (IS_ENABLED(CONFIG_NET) && !nr_followers++)
		following = !lockstat_probes_attach(loopback_probes, ARRAY_SIZE(loopback_probes));
}

void lockstat_loopback_unfollow(void)
{
	unsigned int cpu;

	if (!IS_ENABLED(CONFIG_NET) || --nr_followers || !following)
		return;
	lockstat_probes_detach(loopback_probes, ARRAY_SIZE(loopback_probes));
	for_each_possible_cpu(cpu)
		per_cpu(deliveries, cpu) = (struct delivery){};
}
