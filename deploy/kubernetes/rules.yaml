# SPDX-License-Identifier: GPL-2.0
# Made by print-rules from ../prometheus. Make your changes there.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: lockstat
spec:
  groups:
    - name: lockstat.cgroups
      rules:
        - record: cgroup:lockstat_throttle_seconds:rate5m
          expr: rate(lockstat_throttle_seconds_sum[5m])
        - record: cgroup:lockstat_runqueue_seconds:rate5m
          expr: >
            rate(lockstat_wakeup_seconds_sum[5m])
            + rate(lockstat_preempt_seconds_sum[5m])
        - record: cgroup:lockstat_lock_wait_seconds:rate5m
          expr: rate(lockstat_lock_wait_seconds_sum[5m])
        - record: cgroup_culprit:lockstat_neighbour_seconds:rate5m
          expr: >
            rate(lockstat_blame_seconds_total{culprit=~"/.*"}[5m])
            unless
            label_replace(
              group without (culprit) (rate(lockstat_blame_seconds_total[5m])),
              "culprit", "$1", "cgroup", "(.*)")
        - record: cgroup:lockstat_names:info
          expr: >
            group without (k8s_namespace, k8s_pod, k8s_container) (
              label_replace(label_replace(label_replace(
                topk without (name, k8s_namespace, k8s_pod, k8s_container) (1,
                  group without (namespace, pod, container, unit, runtime,
                                 container_id, pod_uid, qos_class)
                  (last_over_time(lockstat_cgroup_info[5m]))),
                "namespace", "$1", "k8s_namespace", "(.*)"),
                "pod", "$1", "k8s_pod", "(.*)"),
                "container", "$1", "k8s_container", "(.*)"))
            or ignoring (name, namespace, pod, container)
            group without (namespace, pod, container) (lockstat_folded_cgroups)
        - record: culprit:lockstat_names:info
          expr: >
            group without (cgroup, name, namespace, pod, container) (
              label_replace(label_replace(cgroup:lockstat_names:info,
                "culprit", "$1", "cgroup", "(.*)"),
                "culprit_name", "$1", "name", "(.*)"))
            or ignoring (culprit_name)
            topk without (culprit_name) (1,
              group without (namespace, pod, container)
              (last_over_time(lockstat_culprit_info[5m])))
            or ignoring (culprit_name)
            group without (cgroup, namespace, pod, container)
            (cgroup_culprit:lockstat_neighbour_seconds:rate5m)
    - name: lockstat.fleet
      rules:
        - record: job_subtree:lockstat_wakeup_seconds_bucket:rate5m
          expr: >
            sum by (job, subtree, le)
            (rate(lockstat_subtree_wakeup_seconds_bucket[5m]))
        - record: job_subtree:lockstat_wakeup_seconds:p99_5m
          expr: >
            histogram_quantile(0.99,
              job_subtree:lockstat_wakeup_seconds_bucket:rate5m)
        - record: job_subtree:lockstat_lock_handoff_seconds_bucket:rate5m
          expr: >
            sum by (job, subtree, le)
            (rate(lockstat_subtree_lock_handoff_seconds_bucket[5m]))
        - record: job_subtree:lockstat_lock_handoff_seconds:p99_5m
          expr: >
            histogram_quantile(0.99,
              job_subtree:lockstat_lock_handoff_seconds_bucket:rate5m)
    - name: lockstat.workloads
      rules:
        - alert: LockstatThrottlingDelay
          expr: >
            (sum without (namespace, pod, container)
             (cgroup:lockstat_throttle_seconds:rate5m) > 0.1)
            * ignoring (name, namespace, pod, container)
            group_left (name, namespace, pod, container) cgroup:lockstat_names:info
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: >-
              A CPU quota delays {{ or $labels.name $labels.cgroup }} on
              {{ $labels.instance }}
            description: >-
              Its threads lose {{ $value | humanizeDuration }} each second.
              "lockstat throttle --since 20m" shows whose quota it is.
        - alert: LockstatNoisyNeighbour
          expr: >
            (sum without (namespace, pod, container)
             (cgroup_culprit:lockstat_neighbour_seconds:rate5m) > 0.25)
            * ignoring (cgroup, culprit_name)
            group_left (culprit_name) culprit:lockstat_names:info
            * ignoring (name, namespace, pod, container, culprit, culprit_name)
            group_left (name, namespace, pod, container) cgroup:lockstat_names:info
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: >-
              {{ or $labels.culprit_name $labels.culprit }} keeps
              {{ or $labels.name $labels.cgroup }} off the CPU on {{ $labels.instance }}
            description: >-
              The victim's threads lose {{ $value | humanizeDuration }} each second.
              See "lockstat blame --since 20m".
        - alert: LockstatSlowLockHandoffs
          expr: >
            (histogram_quantile(0.99, sum without (namespace, pod, container)
               (rate(lockstat_lock_handoff_seconds_bucket[5m]))) > 0.01
             and sum without (namespace, pod, container)
               (rate(lockstat_lock_handoff_seconds_count[5m])) > 10)
            * ignoring (name, namespace, pod, container)
            group_left (name, namespace, pod, container) cgroup:lockstat_names:info
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: >-
              Slow lock handoffs in {{ or $labels.name $labels.cgroup }} on
              {{ $labels.instance }}
            description: >-
              One in 100 threads woken for a lock waits over
              {{ $value | humanizeDuration }} for a CPU. See "lockstat --since 20m".
    - name: lockstat.health
      rules:
        - alert: LockstatDroppingSamples
          expr: rate(lockstat_dropped_samples_total{reason!~".*before_load"}[5m]) > 1
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: lockstat drops samples on {{ $labels.instance }} ({{ $labels.reason }})
            description: Its figures read low. "lockstat doctor" gives the remedy.
        - alert: LockstatThrottlingUnseen
          expr: lockstat_kprobes_disarmed == 1
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: lockstat cannot see throttling on {{ $labels.instance }}
            description: >-
              Kprobes are disarmed, so throttled time is blamed on neighbours or on
              an idle CPU. "lockstat doctor" gives the remedy.
        - alert: LockstatCgroupsFolded
          expr: >
            (max without (namespace, pod, container) (lockstat_folded_cgroups) > 0)
            * ignoring (name, namespace, pod, container)
            group_left (name, namespace, pod, container) cgroup:lockstat_names:info
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: >-
              {{ or $labels.name $labels.cgroup }} on {{ $labels.instance }} has more
              cgroups than lockstat has room for
            description: >-
              {{ $value }} of them have no series, and count in this one's. Remove
              some, or raise the module's max_cgroups.
        - alert: LockstatCgroupsOverflow
          expr: >
            (rate(lockstat_folded_waits_total[5m]) > 1
            or sum without (cgroup)
            (rate(lockstat_wakeup_seconds_count{cgroup="(overflow)"}[5m])) > 1)
            unless ignoring (cgroup) lockstat_folded_cgroups
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: Some cgroups on {{ $labels.instance }} get no row in lockstat
            description: Their waits count elsewhere. See "lockstat doctor" and max_cgroups.
        - alert: LockstatModuleDown
          expr: lockstat_up == 0
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: The lockstat module cannot be read on {{ $labels.instance }}
            description: Nothing is measured. "lockstat doctor" gives the remedy.
        - alert: LockstatTextfileStale
          expr: time() - lockstat_export_timestamp_seconds > 120
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: lockstat's textfile on {{ $labels.instance }} is stale
            description: Its rates read as zero. See "journalctl -u lockstat".
        - alert: LockstatTextfileMissing
          expr: >
            (up == 1 and on (job, instance) last_over_time(lockstat_up[1d]))
            unless on (job, instance) lockstat_up
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.instance }} no longer serves lockstat's textfile"
            description: See "systemctl status lockstat" and node_exporter's log.
        - alert: LockstatAbsent
          expr: absent(lockstat_up)
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: No host serves lockstat's textfile
            description: Check node_exporter's --collector.textfile.directory.
