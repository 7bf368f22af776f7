/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_THROTTLE_PROBE_H
#define _LOCKSTAT_THROTTLE_PROBE_H

#include <linux/seq_file.h>

int lockstat_throttle_init(void);
void lockstat_throttle_exit(void);
const char *lockstat_throttle_lacks_now(void);
void lockstat_throttle_show_probes(struct seq_file *m);

#endif /* _LOCKSTAT_THROTTLE_PROBE_H */
