# SPDX-License-Identifier: GPL-2.0
# For "promtool test rules", with the labels that kube-prometheus gives node_exporter.
rule_files:
  - ../../deploy/prometheus/recording.yml
  - ../../deploy/prometheus/alerts.yml
evaluation_interval: 1m

tests:
  - name: an alert has the victim's namespace and pod, and a unit's has none
    input_series:
      - series: 'lockstat_cgroup_info{job="node-exporter",instance="n1",endpoint="https",service="node-exporter",namespace="monitoring",container="kube-rbac-proxy",pod="node-exporter-old",cgroup="/kubepods/a",name="shop/web-0/app",k8s_namespace="shop",k8s_pod="web-0",k8s_container="app"}'
        values: 1x30
      - series: 'lockstat_cgroup_info{job="node-exporter",instance="n1",endpoint="https",service="node-exporter",namespace="monitoring",container="kube-rbac-proxy",pod="node-exporter-old",cgroup="/system.slice/db.service",name="db.service",unit="db.service"}'
        values: 1x30
      - series: 'lockstat_throttle_seconds_sum{job="node-exporter",instance="n1",endpoint="https",service="node-exporter",namespace="monitoring",container="kube-rbac-proxy",pod="node-exporter-old",cgroup="/kubepods/a"}'
        values: 0+30x30
      - series: 'lockstat_throttle_seconds_sum{job="node-exporter",instance="n1",endpoint="https",service="node-exporter",namespace="monitoring",container="kube-rbac-proxy",pod="node-exporter-old",cgroup="/system.slice/db.service"}'
        values: 0+30x30
      - series: 'lockstat_blame_seconds_total{job="node-exporter",instance="n1",endpoint="https",service="node-exporter",namespace="monitoring",container="kube-rbac-proxy",pod="node-exporter-old",cgroup="/kubepods/a",culprit="//other"}'
        values: 0+30x30
      - series: 'lockstat_culprit_info{job="node-exporter",instance="n1",endpoint="https",service="node-exporter",namespace="monitoring",container="kube-rbac-proxy",pod="node-exporter-old",culprit="//other",culprit_name="other cgroups"}'
        values: 1x30
      - series: 'lockstat_blame_seconds_total{job="node-exporter",instance="n1",endpoint="https",service="node-exporter",namespace="monitoring",container="kube-rbac-proxy",pod="node-exporter-old",cgroup="/kubepods/a",culprit="/kubepods/b"}'
        values: 0+30x30
      - series: 'lockstat_cgroup_info{job="node-exporter",instance="n1",endpoint="https",service="node-exporter",namespace="monitoring",container="kube-rbac-proxy",pod="node-exporter-old",cgroup="/kubepods/b",name="batch/job-1/main",k8s_namespace="batch",k8s_pod="job-1",k8s_container="main"}'
        values: 1x30
      - series: 'lockstat_folded_cgroups{job="node-exporter",instance="n1",endpoint="https",service="node-exporter",namespace="monitoring",container="kube-rbac-proxy",pod="node-exporter-old",cgroup="/kubepods/a"}'
        values: 7x30
      - series: 'lockstat_lock_handoff_seconds_bucket{job="node-exporter",instance="n1",endpoint="https",service="node-exporter",namespace="monitoring",container="kube-rbac-proxy",pod="node-exporter-old",cgroup="/kubepods/a",le="0.016777216"}'
        values: 0x30
      - series: 'lockstat_lock_handoff_seconds_bucket{job="node-exporter",instance="n1",endpoint="https",service="node-exporter",namespace="monitoring",container="kube-rbac-proxy",pod="node-exporter-old",cgroup="/kubepods/a",le="0.033554432"}'
        values: 0+6000x30
      - series: 'lockstat_lock_handoff_seconds_bucket{job="node-exporter",instance="n1",endpoint="https",service="node-exporter",namespace="monitoring",container="kube-rbac-proxy",pod="node-exporter-old",cgroup="/kubepods/a",le="+Inf"}'
        values: 0+6000x30
      - series: 'lockstat_lock_handoff_seconds_count{job="node-exporter",instance="n1",endpoint="https",service="node-exporter",namespace="monitoring",container="kube-rbac-proxy",pod="node-exporter-old",cgroup="/kubepods/a"}'
        values: 0+6000x30
    alert_rule_test:
      - eval_time: 25m
        alertname: LockstatThrottlingDelay
        exp_alerts:
          - exp_labels: { severity: warning, job: node-exporter, instance: n1, endpoint: https, service: node-exporter,
                          cgroup: /kubepods/a, name: shop/web-0/app, namespace: shop, pod: web-0, container: app }
            exp_annotations:
              summary: A CPU quota delays shop/web-0/app on n1
              description: >-
                Its threads lose 500ms each second. "lockstat throttle --since 20m" shows whose quota it is.
          - exp_labels: { severity: warning, job: node-exporter, instance: n1, endpoint: https, service: node-exporter,
                          cgroup: /system.slice/db.service, name: db.service }
            exp_annotations:
              summary: A CPU quota delays db.service on n1
              description: >-
                Its threads lose 500ms each second. "lockstat throttle --since 20m" shows whose quota it is.
      - eval_time: 25m
        alertname: LockstatNoisyNeighbour
        exp_alerts:
          - exp_labels: { severity: warning, job: node-exporter, instance: n1, endpoint: https, service: node-exporter,
                          cgroup: /kubepods/a, name: shop/web-0/app, namespace: shop, pod: web-0, container: app,
                          culprit: /kubepods/b, culprit_name: batch/job-1/main }
            exp_annotations:
              summary: batch/job-1/main keeps shop/web-0/app off the CPU on n1
              description: >-
                The victim's threads lose 500ms each second. See "lockstat blame --since 20m".
          - exp_labels: { severity: warning, job: node-exporter, instance: n1, endpoint: https, service: node-exporter,
                          cgroup: /kubepods/a, name: shop/web-0/app, namespace: shop, pod: web-0, container: app,
                          culprit: //other, culprit_name: other cgroups }
            exp_annotations:
              summary: other cgroups keeps shop/web-0/app off the CPU on n1
              description: >-
                The victim's threads lose 500ms each second. See "lockstat blame --since 20m".
      - eval_time: 25m
        alertname: LockstatSlowLockHandoffs
        exp_alerts:
          - exp_labels: { severity: warning, job: node-exporter, instance: n1, endpoint: https, service: node-exporter,
                          cgroup: /kubepods/a, name: shop/web-0/app, namespace: shop, pod: web-0, container: app }
            exp_annotations:
              summary: Slow lock handoffs in shop/web-0/app on n1
              description: >-
                One in 100 threads woken for a lock waits over 33.39ms for a CPU. See "lockstat --since 20m".
      - eval_time: 25m
        alertname: LockstatCgroupsFolded
        exp_alerts:
          - exp_labels: { severity: warning, job: node-exporter, instance: n1, endpoint: https, service: node-exporter,
                          cgroup: /kubepods/a, name: shop/web-0/app, namespace: shop, pod: web-0, container: app }
            exp_annotations:
              summary: shop/web-0/app on n1 has more cgroups than lockstat has room for
              description: >-
                7 of them have no series, and count in this one's. Remove some, or raise the module's max_cgroups.

  - name: a replaced exporter neither restarts an alert nor makes a cgroup its own neighbour
    input_series:
      - series: 'lockstat_cgroup_info{job="node-exporter",instance="n1",endpoint="https",service="node-exporter",namespace="monitoring",container="kube-rbac-proxy",pod="node-exporter-old",cgroup="/kubepods/a",name="shop/web-0/app",k8s_namespace="shop",k8s_pod="web-0",k8s_container="app"}'
        values: 1x10 stale
      - series: 'lockstat_cgroup_info{job="node-exporter",instance="n1",endpoint="https",service="node-exporter",namespace="monitoring",container="kube-rbac-proxy",pod="node-exporter-new",cgroup="/kubepods/a",name="shop/web-0/app",k8s_namespace="shop",k8s_pod="web-0",k8s_container="app"}'
        values: _x11 1x20
      - series: 'lockstat_throttle_seconds_sum{job="node-exporter",instance="n1",endpoint="https",service="node-exporter",namespace="monitoring",container="kube-rbac-proxy",pod="node-exporter-old",cgroup="/kubepods/a"}'
        values: 0+30x10 stale
      - series: 'lockstat_throttle_seconds_sum{job="node-exporter",instance="n1",endpoint="https",service="node-exporter",namespace="monitoring",container="kube-rbac-proxy",pod="node-exporter-new",cgroup="/kubepods/a"}'
        values: _x11 330+30x20
      - series: 'lockstat_blame_seconds_total{job="node-exporter",instance="n1",endpoint="https",service="node-exporter",namespace="monitoring",container="kube-rbac-proxy",pod="node-exporter-old",cgroup="/kubepods/a",culprit="/kubepods/a"}'
        values: 0+60x10 stale
      - series: 'lockstat_up{job="node-exporter",instance="n1",endpoint="https",service="node-exporter",namespace="monitoring",container="kube-rbac-proxy",pod="node-exporter-old"}'
        values: 1x10 stale
      - series: 'lockstat_up{job="node-exporter",instance="n1",endpoint="https",service="node-exporter",namespace="monitoring",container="kube-rbac-proxy",pod="node-exporter-new"}'
        values: _x11 1x20
      - series: 'up{job="node-exporter",instance="n1",endpoint="https",service="node-exporter",namespace="monitoring",container="kube-rbac-proxy",pod="node-exporter-old"}'
        values: 1x10 stale
      - series: 'up{job="node-exporter",instance="n1",endpoint="https",service="node-exporter",namespace="monitoring",container="kube-rbac-proxy",pod="node-exporter-new"}'
        values: _x11 1x20
    promql_expr_test:
      - { eval_time: 12m, expr: 'cgroup_culprit:lockstat_neighbour_seconds:rate5m' }
    alert_rule_test:
      - { eval_time: 30m, alertname: LockstatTextfileMissing }
      - eval_time: 18m
        alertname: LockstatThrottlingDelay
        exp_alerts:
          - exp_labels: { severity: warning, job: node-exporter, instance: n1, endpoint: https, service: node-exporter,
                          cgroup: /kubepods/a, name: shop/web-0/app, namespace: shop, pod: web-0, container: app }
            exp_annotations:
              summary: A CPU quota delays shop/web-0/app on n1
              description: >-
                Its threads lose 500ms each second. "lockstat throttle --since 20m" shows whose quota it is.

  - name: a replaced exporter that no longer serves the file
    input_series:
      - series: 'lockstat_up{job="node-exporter",instance="n1",endpoint="https",service="node-exporter",namespace="monitoring",container="kube-rbac-proxy",pod="node-exporter-old"}'
        values: 1x10 stale
      - series: 'up{job="node-exporter",instance="n1",endpoint="https",service="node-exporter",namespace="monitoring",container="kube-rbac-proxy",pod="node-exporter-old"}'
        values: 1x10 stale
      - series: 'up{job="node-exporter",instance="n1",endpoint="https",service="node-exporter",namespace="monitoring",container="kube-rbac-proxy",pod="node-exporter-new"}'
        values: _x11 1x20
    alert_rule_test:
      - eval_time: 30m
        alertname: LockstatTextfileMissing
        exp_alerts:
          - exp_labels: { severity: warning, job: node-exporter, instance: n1, endpoint: https, service: node-exporter,
                          namespace: monitoring, pod: node-exporter-new, container: kube-rbac-proxy }
            exp_annotations:
              summary: n1 no longer serves lockstat's textfile
              description: >-
                See "systemctl status lockstat" and node_exporter's log.
