// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The timed loops. Write "ADDRESS TEST SIZE COUNT BATCH WAIT" to the parameter "run", and read
 * "figure": the median latency in ns as perftest defines it, or bytes a second. TEST is one of
 * {send,write,read}_{lat,bw}, and WAIT one of spin, yield and sleep.
 */
#include <linux/inet.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sched/task.h>
#include <linux/sort.h>

#include "floor.h"

#define MOST_SAMPLES	4096
#define POLL_BATCH	8

enum { SPIN, YIELD, SLEEP };

/* The kernel runs one write of a parameter at a time. */
static struct {
	struct floor_link link;
	enum ib_wr_opcode opcode;
	unsigned int size, count, batch;
	bool latency;
	int wait;
	unsigned long deadline;
	bool failed;
	struct completion served;
	struct ib_rdma_wr wrs[2][FLOOR_SENDS];
	u64 samples[MOST_SAMPLES];
} t;

static unsigned long long figure;
module_param(figure, ullong, 0444);

static bool going(void)
{
	if (unlikely(time_after(jiffies, t.deadline)))
		WRITE_ONCE(t.failed, true);
	return !READ_ONCE(t.failed);
}

static void relax(void)
{
	if (t.wait == SPIN)
		cond_resched();
	else
		yield();
}

static int reap(struct floor_end *end, struct ib_cq *cq, int most)
{
	struct ib_wc wc[POLL_BATCH];
	int n;

	while (!(n = ib_poll_cq(cq, most, wc)) && going()) {
		if (t.wait != SLEEP)
			relax();
		else if (!ib_req_notify_cq(cq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS))
			wait_for_completion_state(&end->completed, TASK_IDLE);
	}
	if (n <= 0 || wc[n - 1].status)
		WRITE_ONCE(t.failed, true);
	return n;
}

/* Only the last is signalled. */
static void post(struct floor_end *end, unsigned int n)
{
	struct ib_sge sge = { (uintptr_t)end->buf + FLOOR_BYTES, t.size, end->mr->lkey };
	struct ib_rdma_wr *wr = t.wrs[end == &t.link.server];
	unsigned int i;

	for (i = 0; i < n; i++)
		wr[i] = (struct ib_rdma_wr) {
			.wr = { .next = &wr[i + 1].wr, .opcode = t.opcode, .sg_list = &sge,
				.num_sge = 1 },
			.remote_addr	= (uintptr_t)end->peer->buf,
			.rkey		= end->peer->mr->rkey,
		};
	wr[n - 1].wr.next = NULL;
	wr[n - 1].wr.send_flags = IB_SEND_SIGNALED;
	if (ib_post_send(end->id->qp, &wr->wr, NULL))
		WRITE_ONCE(t.failed, true);
}

static void take_turn(struct floor_end *end, u8 turn)
{
	end->buf[FLOOR_BYTES + t.size - 1] = turn;
	post(end, 1);
	reap(end, end->send_cq, 1);
}

static void await_turn(struct floor_end *end, u8 turn)
{
	if (t.opcode == IB_WR_SEND)
		floor_post_recvs(end, reap(end, end->recv_cq, 1));
	while (t.opcode == IB_WR_RDMA_WRITE && READ_ONCE(end->buf[t.size - 1]) != turn && going())
		relax();
}

static int serve(void *unused)
{
	struct floor_end *end = &t.link.server;
	unsigned int i;
	int n;

	for (i = 1; t.latency && t.opcode != IB_WR_RDMA_READ && i <= t.count && going(); i++) {
		await_turn(end, i);
		take_turn(end, i);
	}
	for (i = 0; !t.latency && t.opcode == IB_WR_SEND && i < t.count && going(); i += n) {
		n = reap(end, end->recv_cq, POLL_BATCH);
		floor_post_recvs(end, n);
	}
	complete(&t.served);
	return 0;
}

static int rising(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

static u64 latency(struct floor_end *end)
{
	unsigned int i;

	for (i = 0; i < t.count && going(); i++) {
		u64 start = ktime_get_ns();

		take_turn(end, i + 1);
		await_turn(end, i + 1);
		t.samples[i] = (ktime_get_ns() - start) >> (t.opcode != IB_WR_RDMA_READ);
	}
	sort(t.samples, t.count, sizeof(*t.samples), rising, NULL);
	return t.samples[t.count / 2];
}

static u64 bandwidth(struct floor_end *end)
{
	unsigned int sent = 0, done = 0;
	u64 start = ktime_get_ns();

	while (done < t.count && going()) {
		for (; sent < t.count && sent + t.batch - done <= FLOOR_SENDS; sent += t.batch)
			post(end, t.batch);
		done += t.batch * reap(end, end->send_cq, POLL_BATCH);
	}
	return mul_u64_u64_div_u64((u64)t.size * t.count, NSEC_PER_SEC, ktime_get_ns() - start);
}

static void wake_both(struct work_struct *work)
{
	WRITE_ONCE(t.failed, true);
	complete_all(&t.link.client.completed);
	complete_all(&t.link.server.completed);
}

/* A timer for each sleep would be timed too, so one ends them all. */
static DECLARE_DELAYED_WORK(watchdog, wake_both);

static int measure(void)
{
	struct task_struct *server = kthread_create(serve, NULL, "krping_floor");

	if (IS_ERR(server))
		return PTR_ERR(server);
	init_completion(&t.served);
	t.deadline = jiffies + FLOOR_PATIENCE;
	schedule_delayed_work(&watchdog, FLOOR_PATIENCE);
	wake_up_process(get_task_struct(server));
	figure = t.latency ? latency(&t.link.client) : bandwidth(&t.link.client);
	wait_for_completion(&t.served);
	kthread_stop(server);
	put_task_struct(server);
	cancel_delayed_work_sync(&watchdog);
	return t.failed ? -EIO : 0;
}

static int run(const char *text, const struct kernel_param *param)
{
	static const char * const tests[] = {
		"send_lat", "write_lat", "read_lat", "send_bw", "write_bw", "read_bw"
	};
	static const enum ib_wr_opcode opcodes[] = {
		IB_WR_SEND, IB_WR_RDMA_WRITE, IB_WR_RDMA_READ
	};
	static const char * const waits[] = { "spin", "yield", "sleep" };
	char addr[16], name[16], wait[8];
	int test, err;

	memset(&t, 0, sizeof(t));
	if (sscanf(text, "%15s %15s %u %u %u %7s", addr, name, &t.size, &t.count, &t.batch,
		   wait) != 6)
		return -EINVAL;
	test = match_string(tests, ARRAY_SIZE(tests), name);
	t.wait = match_string(waits, ARRAY_SIZE(waits), wait);
	t.latency = test < (int)ARRAY_SIZE(opcodes);
	if (test < 0 || t.wait < 0 || !t.size || t.size > FLOOR_BYTES || !t.count || !t.batch ||
	    t.batch > FLOOR_SENDS || t.count % t.batch || (t.latency && t.count > MOST_SAMPLES))
		return -EINVAL;
	t.opcode = opcodes[test % ARRAY_SIZE(opcodes)];
	err = floor_connect(&t.link, in_aton(addr));
	if (!err)
		err = measure();
	floor_disconnect(&t.link);
	return err;
}
module_param_call(run, run, NULL, NULL, 0200);

MODULE_DESCRIPTION("Bare verbs loops, as a floor for krping's benchmarks");
MODULE_LICENSE("Dual BSD/GPL");
