# SPDX-License-Identifier: GPL-2.0
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: lockstat-dashboard
    files: [lockstat.json]
    options:
      disableNameSuffixHash: true
      # What the sidecar of Grafana's Helm chart looks for.
      labels: { grafana_dashboard: "1" }
