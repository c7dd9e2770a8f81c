package kubeio

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"
)

func TestMemoryIsBoundedAndKeepsWhatIsInUse(t *testing.T) {
	var memory Memory[int]
	inUse, unused := Identity{Name: "in use"}, Identity{Name: "unused"}
	memory.Set(inUse, 1)
	memory.Set(unused, 1)
	for i := range 3 * memoryLimit {
		memory.Set(Identity{Name: strconv.Itoa(i)}, 1)
		if i%(memoryLimit/2) == 0 && memory.Get(inUse) != 1 {
			t.Fatalf("it forgot an object that is in use, after %d others", i)
		}
	}
	if size := len(memory.recent) + len(memory.older); size > 2*memoryLimit || memory.Get(unused) != 0 {
		t.Errorf("it remembers %d objects, and %d for one that is not in use", size, memory.Get(unused))
	}
}

func TestConcurrentCallsCannotRememberAnOlderVersion(t *testing.T) {
	seen := lastSeen{}.advance(lastSeen{}, lastSeen{version: "2"}).advance(lastSeen{}, lastSeen{version: "1"})
	if !seen.isInDoubt {
		t.Error("the next call would trust a cache at version 1")
	}
}

func TestMemoryDropsWhatIsNotAskedAbout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var memory Memory[int]
		resynced, gone := Identity{Name: "resynced"}, Identity{Name: "gone"}
		memory.Set(resynced, 1)
		memory.Set(gone, 1)
		for range 5 {
			time.Sleep(11 * time.Hour)
			if memory.Get(resynced) != 1 {
				t.Fatal("it forgot an object between two resyncs")
			}
		}
		if size := len(memory.recent) + len(memory.older); size != 1 {
			t.Errorf("it remembers %d objects", size)
		}
		time.Sleep(1000 * time.Hour)
		if memory.Get(resynced) != 1 {
			t.Error("it forgot an object while the controller was idle")
		}
	})
}
