// Package hugepage asks for memory in huge pages, where the system has them. Faulting small pages in one by one takes
// longer than many a kernel does.
package hugepage
