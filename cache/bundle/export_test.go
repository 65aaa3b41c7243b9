package bundle

import (
	"context"
	"io/fs"
)

// ReadFS lets the tests read a bundle from files in memory.
func ReadFS(ctx context.Context, fsys fs.FS) (*Bundle, error) {
	return readFS(ctx, fsys, "")
}
