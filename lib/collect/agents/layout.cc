#include "lib/collect/agents/layout.h"

namespace sbdiag {

const std::vector<const AgentLayout*>& AgentLayouts() {
  static const std::vector<const AgentLayout*> kLayouts = {&ClaudeLayout(), &CodexLayout(), &GeminiLayout()};
  return kLayouts;
}

const AgentLayout& LayoutOf(const Account& account) {
  for (const AgentLayout* layout : AgentLayouts()) {
    if (layout->agent == account.agent) return *layout;
  }
  return *AgentLayouts().front();
}

}  // namespace sbdiag
