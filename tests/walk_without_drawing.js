// Walks a place's script with given answers: once whole, and once from a journal that is cut short.
async ({ place, answers, cut }) => {
  const { walk } = await import("./walker.js");
  const script = await (await fetch(`places/${place}.json`)).json();
  const play = async (events) => {
    const shown = [];
    const answer = (kind, index) => {
      shown.push([kind, index]);
      return answers[events.length];
    };
    await walk(
      script,
      { events, add: (kind, fields) => events.push({ kind, ...fields }), consent() {} },
      {
        read: async (page) =>
          answer(
            "page",
            script.steps.findIndex((step) => step.page === page),
          ),
        enter: async (step) => answer("entry", script.steps.indexOf(step)),
        answer: async (step) => answer("trial", script.steps.indexOf(step)),
        ready: async () => {
          shown.push(["ready"]);
        },
        tell: async (_step, reply) => {
          shown.push(["reply", reply.ms, reply.can_leave]);
        },
        waitIfStalled: async () => false,
      },
    );
    return { shown, events };
  };
  const whole = await play([]);
  const resumed = await play(whole.events.slice(0, cut));
  return JSON.stringify([whole, resumed]);
};
