// Package generated is the former home of [simulate.GeneratedSubscription].
package generated

import "github.com/opsolve/opsolve/resolver/internal/simulate"

// Subscription is [simulate.GeneratedSubscription].
var Subscription = simulate.GeneratedSubscription
