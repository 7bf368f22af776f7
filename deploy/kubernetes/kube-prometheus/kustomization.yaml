# SPDX-License-Identifier: GPL-2.0
# A component, for the kustomization that has kube-prometheus's own manifests.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: node-exporter.yaml
    target: { kind: DaemonSet, name: node-exporter }
  - path: grafana.yaml
    target: { kind: Deployment, name: grafana }
