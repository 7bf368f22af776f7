// SPDX-License-Identifier: GPL-2.0
#include "common/snapshot/pools.h"

#include "common/util.h"

const struct pool_setting pool_settings[] = {
	{ "go", "Go", "GOMAXPROCS=" },
	{ "jvm",
	  "a JVM",
	  "-XX:ActiveProcessorCount=",
	  "the JVM's pools",
	  { "/libjvm.so" } },
	{ "dotnet",
	  ".NET",
	  "DOTNET_PROCESSOR_COUNT=",
	  "the runtime's pools",
	  { "/libcoreclr.so" } },
	{ "node",
	  "Node.js",
	  "UV_THREADPOOL_SIZE=",
	  "the one pool for crypto, zlib, files and DNS",
	  { "/libnode.so", "/bin/node" } },
	{ "nginx", "nginx", "worker_processes ", NULL, { "/sbin/nginx" } },
	{ "openmp",
	  "OpenMP or OpenBLAS",
	  "OMP_NUM_THREADS=",
	  "those libraries' pools",
	  { "/libgomp", "/libomp", "/libiomp", "openblas" } },
};

const size_t nr_pool_settings = ARRAY_SIZE(pool_settings);

const struct pool_setting *pool_setting_find(const char *key)
{
	for (size_t i = 0; i < nr_pool_settings; i++)
		if (streq(pool_settings[i].key, key))
			return &pool_settings[i];
	return NULL;
}
