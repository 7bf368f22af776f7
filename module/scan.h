/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_SCAN_H
#define _LOCKSTAT_SCAN_H

int lockstat_scan_init(void);
void lockstat_scan(void);
unsigned int lockstat_scan_nr_folded(void);

#endif /* _LOCKSTAT_SCAN_H */
