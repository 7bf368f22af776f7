# SPDX-License-Identifier: GPL-2.0
# For "promtool test rules". Each alert has a case that must fire, beside those
# that look alike and must not. These series are the first release's, which had no names.
rule_files:
  - ../../deploy/prometheus/recording.yml
  - ../../deploy/prometheus/alerts.yml
evaluation_interval: 1m

tests:
  - name: throttling alerts on the delay, not on how often it happens
    input_series:
      - { series: 'lockstat_cgroup_info{instance="a",cgroup="/hurt"}', values: 1x30 }
      - { series: 'lockstat_cgroup_info{instance="a",cgroup="/often"}', values: 1x30 }
      - { series: 'lockstat_throttle_seconds_sum{instance="a",cgroup="/hurt"}', values: 0+30x30 }
      - { series: 'lockstat_throttle_seconds_count{instance="a",cgroup="/hurt"}', values: 0+60x30 }
      - { series: 'lockstat_throttle_seconds_sum{instance="a",cgroup="/often"}', values: 0+3x30 }
      - { series: 'lockstat_throttle_seconds_count{instance="a",cgroup="/often"}', values: 0+60000x30 }
    alert_rule_test:
      - { eval_time: 10m, alertname: LockstatThrottlingDelay }
      - eval_time: 25m
        alertname: LockstatThrottlingDelay
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, cgroup: /hurt }
            exp_annotations:
              summary: A CPU quota delays /hurt on a
              description: >-
                Its threads lose 500ms each second.
                "lockstat throttle --since 20m" shows whose quota it is.

  - name: a neighbour is another cgroup
    input_series:
      - { series: 'lockstat_cgroup_info{instance="a",cgroup="/web"}', values: 1x30 }
      - { series: 'lockstat_cgroup_info{instance="a",cgroup="/b\\x2d$1"}', values: 1x30 }
      - { series: 'lockstat_blame_seconds_total{instance="a",cgroup="/web",culprit="/batch"}', values: 0+30x30 }
      - { series: 'lockstat_blame_seconds_total{instance="a",cgroup="/web",culprit="/cron"}', values: 0+6x30 }
      - { series: 'lockstat_blame_seconds_total{instance="a",cgroup="/web",culprit="/web"}', values: 0+600x30 }
      - { series: 'lockstat_blame_seconds_total{instance="a",cgroup="/web",culprit="idle"}', values: 0+600x30 }
      - { series: 'lockstat_blame_seconds_total{instance="a",cgroup="/web",culprit="unknown"}', values: 0+600x30 }
      - { series: 'lockstat_blame_seconds_total{instance="a",cgroup="/b\\x2d$1",culprit="/b\\x2d$1"}', values: 0+600x30 }
    alert_rule_test:
      - eval_time: 25m
        alertname: LockstatNoisyNeighbour
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, cgroup: /web, culprit: /batch }
            exp_annotations:
              summary: /batch keeps /web off the CPU on a
              description: >-
                The victim's threads lose 500ms each second.
                See "lockstat blame --since 20m".

  - name: slow handoffs need enough samples
    input_series:
      - { series: 'lockstat_cgroup_info{instance="a",cgroup="/slow"}', values: 1x30 }
      - { series: 'lockstat_cgroup_info{instance="a",cgroup="/rare"}', values: 1x30 }
      - { series: 'lockstat_cgroup_info{instance="a",cgroup="/fast"}', values: 1x30 }
      - { series: 'lockstat_lock_handoff_seconds_bucket{instance="a",cgroup="/slow",le="0.016777216"}', values: 0x30 }
      - { series: 'lockstat_lock_handoff_seconds_bucket{instance="a",cgroup="/slow",le="0.033554432"}', values: 0+6000x30 }
      - { series: 'lockstat_lock_handoff_seconds_bucket{instance="a",cgroup="/slow",le="+Inf"}', values: 0+6000x30 }
      - { series: 'lockstat_lock_handoff_seconds_count{instance="a",cgroup="/slow"}', values: 0+6000x30 }
      - { series: 'lockstat_lock_handoff_seconds_bucket{instance="a",cgroup="/rare",le="0.016777216"}', values: 0x30 }
      - { series: 'lockstat_lock_handoff_seconds_bucket{instance="a",cgroup="/rare",le="0.033554432"}', values: 0+60x30 }
      - { series: 'lockstat_lock_handoff_seconds_bucket{instance="a",cgroup="/rare",le="+Inf"}', values: 0+60x30 }
      - { series: 'lockstat_lock_handoff_seconds_count{instance="a",cgroup="/rare"}', values: 0+60x30 }
      - { series: 'lockstat_lock_handoff_seconds_bucket{instance="a",cgroup="/fast",le="0.001048576"}', values: 0+6000x30 }
      - { series: 'lockstat_lock_handoff_seconds_bucket{instance="a",cgroup="/fast",le="+Inf"}', values: 0+6000x30 }
      - { series: 'lockstat_lock_handoff_seconds_count{instance="a",cgroup="/fast"}', values: 0+6000x30 }
    alert_rule_test:
      - eval_time: 25m
        alertname: LockstatSlowLockHandoffs
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, cgroup: /slow }
            exp_annotations:
              summary: Slow lock handoffs in /slow on a
              description: >-
                One in 100 threads woken for a lock waits over
                33.39ms for a CPU. See "lockstat --since 20m".

  - name: drops from before the load do not alert
    input_series:
      - { series: 'lockstat_dropped_samples_total{instance="a",reason="task_table_full"}', values: 0+600x30 }
      - { series: 'lockstat_dropped_samples_total{instance="a",reason="clock_step"}', values: 0+1x30 }
      - { series: 'lockstat_dropped_samples_total{instance="a",reason="before_load"}', values: 0+600x30 }
      - { series: 'lockstat_dropped_samples_total{instance="a",reason="futex_before_load"}', values: 0+600x30 }
    alert_rule_test:
      - eval_time: 25m
        alertname: LockstatDroppingSamples
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, reason: task_table_full }
            exp_annotations:
              summary: lockstat drops samples on a (task_table_full)
              description: Its figures read low. "lockstat doctor" gives the remedy.

  - name: cgroups without a row alert once, by their subtree if it is known
    input_series:
      - { series: 'lockstat_folded_cgroups{instance="a",cgroup="/tenant"}', values: 106x30 }
      - { series: 'lockstat_folded_waits_total{instance="a"}', values: 0+600x30 }
      - { series: 'lockstat_folded_cgroups{instance="brief",cgroup="/job"}', values: _x20 9x3 stale }
      - { series: 'lockstat_folded_waits_total{instance="brief"}', values: 0x20 600x9 }
      - { series: 'lockstat_folded_waits_total{instance="churn"}', values: 0+600x30 }
      - { series: 'lockstat_wakeup_seconds_count{instance="churn",cgroup="(overflow)"}', values: 0+600x30 }
      - { series: 'lockstat_wakeup_seconds_count{instance="old",cgroup="(overflow)"}', values: 0+600x30 }
      - { series: 'lockstat_wakeup_seconds_count{instance="well",cgroup="(overflow)"}', values: 5x30 }
      - { series: 'lockstat_wakeup_seconds_count{instance="well",cgroup="/web"}', values: 0+600x30 }
    alert_rule_test:
      - eval_time: 23m
        alertname: LockstatCgroupsFolded
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, cgroup: /tenant }
            exp_annotations:
              summary: /tenant on a has more cgroups than lockstat has room for
              description: >-
                106 of them have no series, and count in this one's. Remove
                some, or raise the module's max_cgroups.
      - eval_time: 25m
        alertname: LockstatCgroupsOverflow
        exp_alerts:
          - exp_labels: { severity: warning, instance: churn }
            exp_annotations:
              summary: Some cgroups on churn get no row in lockstat
              description: Their waits count elsewhere. See "lockstat doctor" and max_cgroups.
          - exp_labels: { severity: warning, instance: old }
            exp_annotations:
              summary: Some cgroups on old get no row in lockstat
              description: Their waits count elsewhere. See "lockstat doctor" and max_cgroups.

  - name: disarmed kprobes are noticed
    input_series:
      - { series: 'lockstat_kprobes_disarmed{instance="a"}', values: 0x5 1x20 }
      - { series: 'lockstat_kprobes_disarmed{instance="well"}', values: 0x17 1 1 0x5 }
    alert_rule_test:
      - eval_time: 19m
        alertname: LockstatThrottlingUnseen
        exp_alerts:
          - exp_labels: { severity: warning, instance: a }
            exp_annotations:
              summary: lockstat cannot see throttling on a
              description: >-
                Kprobes are disarmed, so throttled time is blamed on neighbours or on
                an idle CPU. "lockstat doctor" gives the remedy.

  - name: each way of losing the metrics has its own alert
    input_series:
      - { series: 'up{instance="well"}', values: 1x40 }
      - { series: 'lockstat_up{instance="well"}', values: 1x20 0 0 1x18 }
      - { series: 'lockstat_export_timestamp_seconds{instance="well"}', values: 0+60x40 }
      - { series: 'up{instance="unloaded"}', values: 1x40 }
      - { series: 'lockstat_up{instance="unloaded"}', values: 1x5 0x34 }
      - { series: 'up{instance="hung"}', values: 1x40 }
      - { series: 'lockstat_up{instance="hung"}', values: 1x40 }
      - { series: 'lockstat_export_timestamp_seconds{instance="hung"}', values: 0+60x5 300x34 }
      - { series: 'up{instance="stopped"}', values: 1x40 }
      - { series: 'lockstat_up{instance="stopped"}', values: 1x5 stale }
      - { series: 'up{instance="down"}', values: 1x5 0x34 }
      - { series: 'lockstat_up{instance="down"}', values: 1x5 stale }
      - { series: 'up{instance="never"}', values: 1x40 }
    alert_rule_test:
      - { eval_time: 40m, alertname: LockstatAbsent }
      - eval_time: 22m
        alertname: LockstatModuleDown
        exp_alerts:
          - exp_labels: { severity: warning, instance: unloaded }
            exp_annotations:
              summary: The lockstat module cannot be read on unloaded
              description: Nothing is measured. "lockstat doctor" gives the remedy.
      - eval_time: 22m
        alertname: LockstatTextfileStale
        exp_alerts:
          - exp_labels: { severity: warning, instance: hung }
            exp_annotations:
              summary: lockstat's textfile on hung is stale
              description: Its rates read as zero. See "journalctl -u lockstat".
      - eval_time: 22m
        alertname: LockstatTextfileMissing
        exp_alerts:
          - exp_labels: { severity: warning, instance: stopped }
            exp_annotations:
              summary: stopped no longer serves lockstat's textfile
              description: See "systemctl status lockstat" and node_exporter's log.

  - name: a fleet that never served the file
    input_series:
      - { series: 'up{instance="a"}', values: 1x40 }
    alert_rule_test:
      - eval_time: 35m
        alertname: LockstatAbsent
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: No host serves lockstat's textfile
              description: Check node_exporter's --collector.textfile.directory.

  # 990 fast samples a second on one host and 5 slow ones on another. The pooled
  # p99 is 0.995 of the first edge; the mean of the two p99s would be 537 ms.
  - name: a fleet's percentile is that of its pooled samples
    input_series:
      - { series: 'lockstat_subtree_wakeup_seconds_bucket{job="n",instance="a",subtree="/s",le="0.001048576"}', values: &fast 0+59400x10 }
      - { series: 'lockstat_subtree_wakeup_seconds_bucket{job="n",instance="a",subtree="/s",le="1.073741824"}', values: *fast }
      - { series: 'lockstat_subtree_wakeup_seconds_bucket{job="n",instance="a",subtree="/s",le="+Inf"}', values: *fast }
      - { series: 'lockstat_subtree_wakeup_seconds_bucket{job="n",instance="b",subtree="/s",le="0.001048576"}', values: 0x10 }
      - { series: 'lockstat_subtree_wakeup_seconds_bucket{job="n",instance="b",subtree="/s",le="1.073741824"}', values: &slow 0+300x10 }
      - { series: 'lockstat_subtree_wakeup_seconds_bucket{job="n",instance="b",subtree="/s",le="+Inf"}', values: *slow }
      - { series: 'lockstat_subtree_lock_handoff_seconds_bucket{job="n",instance="a",subtree="/s",le="0.002097152"}', values: *fast }
      - { series: 'lockstat_subtree_lock_handoff_seconds_bucket{job="n",instance="a",subtree="/s",le="+Inf"}', values: *fast }
      - { series: 'lockstat_subtree_lock_handoff_seconds_bucket{job="n",instance="b",subtree="/s",le="0.002097152"}', values: 0x10 }
      - { series: 'lockstat_subtree_lock_handoff_seconds_bucket{job="n",instance="b",subtree="/s",le="+Inf"}', values: *slow }
    promql_expr_test:
      - expr: round(1e6 * job_subtree:lockstat_wakeup_seconds:p99_5m)
        eval_time: 10m
        exp_samples: [{ labels: '{job="n",subtree="/s"}', value: 1043 }]
      - expr: round(1e6 * job_subtree:lockstat_lock_handoff_seconds:p99_5m)
        eval_time: 10m
        exp_samples: [{ labels: '{job="n",subtree="/s"}', value: 2087 }]

  - name: rates of sums are threads waiting
    input_series:
      - { series: 'lockstat_wakeup_seconds_sum{cgroup="/a"}', values: 0+60x10 }
      - { series: 'lockstat_preempt_seconds_sum{cgroup="/a"}', values: 0+120x10 }
      - { series: 'lockstat_lock_wait_seconds_sum{cgroup="/a"}', values: 0+240x10 }
    promql_expr_test:
      - expr: round(cgroup:lockstat_runqueue_seconds:rate5m, 0.5)
        eval_time: 10m
        exp_samples: [{ labels: '{cgroup="/a"}', value: 3 }]
      - expr: round(cgroup:lockstat_lock_wait_seconds:rate5m, 0.5)
        eval_time: 10m
        exp_samples: [{ labels: '{cgroup="/a"}', value: 4 }]
