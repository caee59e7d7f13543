package testcontainers

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/client"

	"mqbench/backends"
)

var _ backends.ToolRunner = (*cluster)(nil)

// RunTool runs the tool inside the node's container. One that runs out of time ends with that.
func (c *cluster) RunTool(ctx context.Context, node int, tool string, args ...string) ([]byte, error) {
	n, api := c.nodes[node], c.engine.api
	created, err := api.ExecCreate(ctx, n.id, client.ExecCreateOptions{
		Cmd: slices.Concat(n.recipe.Tools[tool], args), AttachStdout: true, AttachStderr: true,
	})
	if err != nil {
		return nil, err
	}
	stream, err := api.ExecAttach(ctx, created.ID, client.ExecAttachOptions{})
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	defer context.AfterFunc(ctx, stream.Close)()
	var output bytes.Buffer
	if _, err := stdcopy.StdCopy(&output, &output, stream.Reader); err != nil {
		return nil, err
	}
	ended, err := api.ExecInspect(ctx, created.ID, client.ExecInspectOptions{})
	if err == nil && ended.ExitCode != 0 {
		err = fmt.Errorf("exit status %d", ended.ExitCode)
	}
	return bytes.ReplaceAll(output.Bytes(), []byte(c.password), []byte("xxxxx")), err
}
