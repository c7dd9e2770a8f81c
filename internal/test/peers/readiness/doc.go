// Package readiness compares the library's readiness package with kstatus and
// with kubectl rollout status. It holds only tests and benchmarks.
package readiness
