/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_WAITS_H
#define _LOCKSTAT_WAITS_H

int lockstat_waits_init(void);
void lockstat_waits_exit(void);

#endif /* _LOCKSTAT_WAITS_H */
