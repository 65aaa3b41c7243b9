package cache

import (
	"context"

	"github.com/opsolve/opsolve/entity"
)

// Subscribe returns a channel of the catalogs whose health or content changes
// from now on: a source is set or removed, fails, fails differently, recovers
// or expires, or brings different content. Read [Cache.Status] or take a
// snapshot to see how; both show the change by the time its key arrives.
//
// A slow receiver never blocks the cache and misses no catalog, but several
// changes to one may arrive as one. The channel is closed when ctx ends or the
// cache is closed.
func (c *Cache) Subscribe(ctx context.Context) <-chan entity.CatalogKey {
	keys := make(chan entity.CatalogKey)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed() {
		close(keys)
		return keys
	}
	s := &subscriber{queued: map[entity.CatalogKey]bool{}, wake: make(chan struct{}, 1)}
	c.subscribers[s] = true
	c.running.Go(func() {
		defer close(keys)
		c.deliver(ctx, s, keys)
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.subscribers, s)
	})
	return keys
}

// A subscriber is a queue that holds each key once. The cache's lock guards it.
type subscriber struct {
	queue  []entity.CatalogKey
	queued map[entity.CatalogKey]bool
	wake   chan struct{}
}

// notify queues key for every subscriber. It needs the lock.
func (c *Cache) notify(key entity.CatalogKey) {
	for s := range c.subscribers {
		if !s.queued[key] {
			s.queued[key] = true
			s.queue = append(s.queue, key)
		}
		select {
		case s.wake <- struct{}{}:
		default:
		}
	}
}

// deliver sends the keys that are queued for s until ctx ends or the cache closes.
func (c *Cache) deliver(ctx context.Context, s *subscriber, keys chan<- entity.CatalogKey) {
	for {
		// A key leaves the queue before it is sent, so a change that the
		// receiver might not see always queues it again.
		send, wake := keys, s.wake
		key, ok := c.take(s)
		if ok {
			wake = nil
		} else {
			send = nil
		}
		select {
		case send <- key:
		case <-wake:
		case <-ctx.Done():
			return
		case <-c.ctx.Done():
			return
		}
	}
}

func (c *Cache) take(s *subscriber) (key entity.CatalogKey, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(s.queue) == 0 {
		return key, false
	}
	key, s.queue = s.queue[0], s.queue[1:]
	delete(s.queued, key)
	return key, true
}
