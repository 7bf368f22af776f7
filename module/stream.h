/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_STREAM_H
#define _LOCKSTAT_STREAM_H

#include "uapi/lockstat_stream.h"

long lockstat_stream_open(const struct lockstat_stream_open __user *uargs);
unsigned int lockstat_streams_used(void);
size_t lockstat_streams_bytes(void);

#endif /* _LOCKSTAT_STREAM_H */
