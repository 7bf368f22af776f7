# SPDX-License-Identifier: GPL-2.0
# Load recording.yml too. The thresholds are starting points.
#
# An alert about a cgroup drops node_exporter's namespace, pod and container, and
# takes the cgroup's own, so that it goes to the team that runs it.
groups:
  - name: lockstat.workloads
    rules:
      # The delay suffered: many throttled periods may do no harm at all.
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

      # A percentile of a few samples is noise.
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
      # Waits that began before the module was loaded are no fault.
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

      # Cgroups that are gone before any export sees them, and the overflow row of
      # a module that does not fold.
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

      # A host that is down or retired is some other alert's concern. Its
      # exporter may have been replaced since, and have other labels now.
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
