#!/usr/bin/env bash
# Prints a directory that holds etcd, kube-apiserver and kube-controller-manager,
# installing them outside the checkout first if need be.
#
#   hack/control-plane.sh          KUBEBUILDER_ASSETS, else conda-forge, else a build from source
#   hack/control-plane.sh 1.29     that Kubernetes release: 1.29 to 1.34, or 1.37
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/workloadkit

complete() {
	[ -x "$1/etcd" ] && [ -x "$1/kube-apiserver" ] && [ -x "$1/kube-controller-manager" ]
}

# conda-forge has etcd 3.4, with which the API server turns off watch-lists and consistent lists from its cache.
build_etcd() {
	local version file
	cd "$root/tools/kubernetes"
	version=$(awk '$1 == "go.etcd.io/etcd/server/v3" && $2 { print $2 }' go.mod)
	file=$cache/etcd-${version#v}
	if [ ! -x "$file" ]; then
		echo "Building etcd $version from source. This happens once, and takes a minute or two." >&2
		mkdir -p "$cache"
		go build -ldflags "-s -w" -o "$file.partial" go.etcd.io/etcd/server/v3 && mv "$file.partial" "$file" || return 1
	fi
	echo "$file"
}

# With ETCD=conda it builds nothing, and so starts sooner the first time.
from_conda() {
	local version=$1 prefix=$cache/conda-$1 conda etcd
	if ! complete "$prefix/bin"; then
		conda=$(command -v micromamba || command -v mamba || command -v conda) || return 1
		echo "Installing Kubernetes $version from conda-forge into $prefix" >&2
		rm -rf "$prefix"
		"$conda" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
			"kubernetes-server=$version" "kubernetes-client=$version" etcd >&2 || return 1
		complete "$prefix/bin" || return 1
	fi
	if [ "${ETCD:-}" = conda ]; then
		echo "$prefix/bin"
		return
	fi
	etcd=$(build_etcd) || return 1
	mkdir -p "$prefix/with-current-etcd"
	ln -sf "$prefix"/bin/kube* "$prefix/with-current-etcd"
	ln -sf "$etcd" "$prefix/with-current-etcd/etcd"
	echo "$prefix/with-current-etcd"
}

from_source() {
	local version minor dir flags
	cd "$root/tools/kubernetes"
	version=$(awk '$1 == "k8s.io/kubernetes" { print $2 }' go.mod)
	dir=$cache/source-${version#v}
	if ! complete "$dir"; then
		echo "Building Kubernetes $version from source into $dir." >&2
		echo "This happens once, and takes about eight minutes on two cores." >&2
		minor=${version#v1.}
		# Without these the server calls itself v0.0.0 and turns features off.
		flags="-s -w -X k8s.io/component-base/version.gitVersion=$version"
		flags+=" -X k8s.io/component-base/version.gitMajor=1 -X k8s.io/component-base/version.gitMinor=${minor%%.*}"
		mkdir -p "$dir"
		for package in go.etcd.io/etcd/server/v3=etcd k8s.io/kubernetes/cmd/kube-apiserver=kube-apiserver \
			k8s.io/kubernetes/cmd/kube-controller-manager=kube-controller-manager; do
			echo "  building ${package#*=}" >&2
			go build -ldflags "$flags" -o "$dir/${package#*=}.partial" "${package%=*}"
			mv "$dir/${package#*=}.partial" "$dir/${package#*=}"
		done
	fi
	echo "$dir"
}

pinned_conda() {
	from_conda "$1" || {
		echo "Kubernetes $1 comes from conda-forge: put micromamba, mamba or conda on the PATH." >&2
		exit 1
	}
}

case ${1:-} in
"")
	if [ -n "${KUBEBUILDER_ASSETS:-}" ]; then
		if complete "$KUBEBUILDER_ASSETS"; then
			cd "$KUBEBUILDER_ASSETS" && pwd
			exit
		fi
		echo "KUBEBUILDER_ASSETS lacks one of etcd, kube-apiserver and kube-controller-manager; looking further." >&2
	fi
	from_conda 1.34.3 || from_source
	;;
1.29) pinned_conda 1.29.4 ;;
1.30) pinned_conda 1.30.3 ;;
1.31) pinned_conda 1.31.4 ;;
1.32) pinned_conda 1.32.3 ;;
1.33) pinned_conda 1.33.4 ;;
1.34) pinned_conda 1.34.3 ;;
1.37) from_source ;;
*)
	echo "Unknown Kubernetes release $1: choose 1.29 to 1.34, or 1.37. For another, set KUBEBUILDER_ASSETS." >&2
	exit 2
	;;
esac
