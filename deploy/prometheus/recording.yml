# SPDX-License-Identifier: GPL-2.0
# The rate of a sum of waits is the mean number of threads in that wait.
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

      # A neighbour is a cgroup, so not "idle" or "unknown", and not the victim.
      - record: cgroup_culprit:lockstat_neighbour_seconds:rate5m
        expr: >
          rate(lockstat_blame_seconds_total{culprit=~"/.*"}[5m])
          unless
          label_replace(
            group without (culprit) (rate(lockstat_blame_seconds_total[5m])),
            "culprit", "$1", "cgroup", "(.*)")

      # Under Kubernetes, a scrape's namespace, pod and container are those of
      # node_exporter. Here they are the cgroup's own, or absent. Each cgroup has
      # one series, also while node_exporter is being replaced.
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

      # The last part is for hosts whose lockstat gives no names yet.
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

  # Buckets are added over hosts first. Percentiles cannot be averaged.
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
