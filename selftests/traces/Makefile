# SPDX-License-Identifier: GPL-2.0
# make O=FOLDER

FLAGS := -O2 -pthread -Wall -Werror -o
SDK := trace exporter_otlp_http exporter_otlp_http_client resources common

all: $(addprefix $(O)/,service retrying sink.py browse.py)

$(O)/service: service.cc
	g++ $(FLAGS) $@ $< $(SDK:%=-lopentelemetry_%)

$(O)/retrying: retrying.c
	gcc -D_GNU_SOURCE $(FLAGS) $@ $< -lm

$(O)/%.py: %.py
	cp $< $@

.PHONY: all
