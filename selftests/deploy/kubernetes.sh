# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of deploy/kubernetes need on the host: an API server, and the image.

cluster_root() {
	cached cluster unpack "$SUITE" "${SHELL_PACKAGES[@]}" kubectl etcd-server \
		iproute2 util-linux openssl jq
}

# Debian has only Kubernetes's client.
fill_api_server() {
	command -v micromamba >/dev/null ||
		die "kube-apiserver comes from conda-forge; install micromamba"
	say FETCH "kube-apiserver, from conda-forge (once)"
	quietly micromamba create -y -p "$1/all" -c conda-forge --override-channels --no-deps "$2"
	mv "$1/all/bin/kube-apiserver" "$1"
	rm -rf "$1/all"
}

api_server() {
	echo "$(cached api-server fill_api_server kubernetes-server=1.34)/kube-apiserver"
}

# Stands in for Debian's own image, and reaches the mirror as the host does.
fill_base_image() {
	say FETCH "a base image, from Debian $2 (once)"
	bootstrap as_root "$2" "$1/root.tar" --mode=root --variant=minbase
}

buildah_() {
	as_root buildah --storage-driver=vfs --root "$CACHE/images" \
		--runroot "$CACHE/images/run" "$@"
}

# build_image FILE: the Containerfile's root file system, as a tar file.
build_image() {
	local base container

	need_packages buildah
	base=$(cached base-image fill_base_image "$SUITE")
	as_root rm -rf "$CACHE/images"
	container=$(buildah_ from scratch)
	quietly buildah_ add "$container" "$base/root.tar"
	quietly buildah_ commit --rm "$container" base
	say BUILD image
	quietly buildah_ build --isolation=chroot --pull-never --build-arg BASE=localhost/base \
		-f deploy/kubernetes/Containerfile -t lockstat .
	as_root tar -C "$(buildah_ mount "$(buildah_ from --pull-never localhost/lockstat)")" -c . >"$1"
	as_root rm -rf "$CACHE/images"
}
