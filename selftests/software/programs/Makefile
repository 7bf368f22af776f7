# SPDX-License-Identifier: GPL-2.0
# make O=FOLDER, as distributions build programs: optimised, with no frame pointers.

FLAGS := -O2 -pthread -Wall -Werror -o

all: $(addprefix $(O)/,glibc musl musl-static tbb abseil jemalloc Service.class \
	go service.py service.js)

$(O)/glibc: pthreads.c account.h
	gcc $(FLAGS) $@ $<

$(O)/musl: pthreads.c account.h
	musl-gcc $(FLAGS) $@ $<

$(O)/musl-static: pthreads.c account.h
	musl-gcc -static $(FLAGS) $@ $<

$(O)/tbb: tbb.cc account.h
	g++ $(FLAGS) $@ $< -ltbb

$(O)/abseil: abseil.cc account.h
	g++ $(FLAGS) $@ $< $$(pkgconf --libs absl_synchronization)

$(O)/jemalloc: jemalloc.c account.h
	gcc $(FLAGS) $@ $< -l:libjemalloc.so.2

$(O)/Service.class: Service.java
	javac -Xlint -Werror -d $(O) $<

$(O)/go: service.go
	GOCACHE=/tmp/go go build -o $@ $<

$(O)/service.%: service.%
	cp $< $@

.PHONY: all
