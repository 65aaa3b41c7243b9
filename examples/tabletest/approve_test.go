package tabletest

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/opsolve/opsolve/resolver/resolvertest"
)

const catalog = `
	bundle shop 1.0.0
	bundle shop 1.1.0 replaces=1.0.0
	bundle shop 2.0.0 replaces=1.1.0 requires=Queue
	bundle courier 0.4.0 provides=Queue
`

func TestDecide(t *testing.T) {
	for name, test := range map[string]struct {
		cluster string
		want    Decision
	}{
		"an upgrade":       {"csv shop 1.0.0 \n subscription shop installed=1.0.0", Approve},
		"a new dependency": {"csv shop 1.1.0 \n subscription shop installed=1.1.0", Review},
		"a wrong channel":  {"subscription shop channel=beta", Alert},
	} {
		t.Run(name, func(t *testing.T) {
			f := resolvertest.New(t, catalog+test.cluster)
			assert.Equal(t, test.want, Decide(t.Context(), f.Resolver, f.Request))
		})
	}
}

func TestDecideWaitsOutAnOutage(t *testing.T) {
	f := resolvertest.New(t, catalog+"subscription courier")
	f.Fail("olm/main", errors.New("connection refused"))
	assert.Equal(t, Retry, Decide(t.Context(), f.Resolver, f.Request))
	f.Recover("olm/main")
	assert.Equal(t, Approve, Decide(t.Context(), f.Resolver, f.Request))
}

func TestAPinAvoidsTheDependency(t *testing.T) {
	f := resolvertest.New(t, catalog+"subscription shop")
	f.Request.Policy.Pin = map[string]string{"shop": "<2.0.0"}
	f.Expect(`
		resolved
		install shop.v1.1.0
		subscription shop Install
	`)
}
