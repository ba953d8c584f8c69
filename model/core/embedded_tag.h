#pragma once

namespace pvrdma {

/// A TLM extension that is a member of its payload, which therefore must not delete it.
template <typename Tag>
struct EmbeddedTag : Tag {
  void free() override {}
};

}  // namespace pvrdma
