// SPDX-License-Identifier: GPL-2.0

// service mutex|idle|compute
package main

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

func main() {
	var ledger sync.Mutex
	var waited atomic.Int64

	start := time.Now()
	for i := 0; i < 5 && os.Args[1] == "mutex"; i++ {
		go func() {
			for {
				began := time.Now()
				ledger.Lock()
				waited.Add(int64(time.Since(began)))
				time.Sleep(2 * time.Millisecond)
				ledger.Unlock()
				time.Sleep(time.Millisecond)
			}
		}()
	}
	for i := 0; i < 32 && os.Args[1] == "compute"; i++ {
		go func() {
			for {
			}
		}()
	}
	for range time.Tick(100 * time.Millisecond) {
		fmt.Println(time.Since(start).Seconds(), time.Duration(waited.Load()).Seconds())
	}
}
