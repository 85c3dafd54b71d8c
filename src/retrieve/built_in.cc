#include "retrieve/source.h"

namespace lede {

using Search = void(const Query&, Findings&);
Search FindSessionContent, FindReaderContent, FindContextContent, FindLikedContent,
    FindDislikedContent, FindCommentedTags;
Search FindCovisits, FindContextCovisits, FindItemNeighbours, FindContextNeighbours,
    FindCoCommenters;
Search FindUserNeighbours;
Search FindTrending, FindPopular, FindRecent;
Search FindCategories, FindTies;

const Source& SourceOf(v1::Signal signal) {
  static const absl::flat_hash_map<v1::Signal, Source> sources = {
      {v1::SESSION_CONTENT,
       {FindSessionContent, 0, true, "Like what you just read", "Because you read"}},
      {v1::READER_CONTENT, {FindReaderContent, 0, true, "Matches your interests"}},
      {v1::CONTEXT_CONTENT, {FindContextContent, 0, true, "On the same subject"}},
      {v1::LIKED_CONTENT, {FindLikedContent, 0, true, "Like what you liked", "Because you liked"}},
      {v1::DISLIKED_CONTENT, {FindDislikedContent, 0, true, "On a subject that you have rated"}},
      {v1::CATEGORY, {FindCategories, kNeedsCategories, false, "From a topic that you often read"}},
      {v1::COVISITS,
       {FindCovisits, kNeedsCovisits | kNeedsReadCounts, false, "Often read next",
        "Because you read"}},
      {v1::CONTEXT_COVISITS,
       {FindContextCovisits, kNeedsCovisits | kNeedsReadCounts, false,
        "Often read with this story"}},
      {v1::ITEM_NEIGHBOURS,
       {FindItemNeighbours, kNeedsNeighbours | kNeedsReadCounts, false, "Goes with what you read",
        "Because you read"}},
      {v1::CONTEXT_NEIGHBOURS,
       {FindContextNeighbours, kNeedsNeighbours | kNeedsReadCounts, false,
        "Read by this story's readers"}},
      {v1::USER_NEIGHBOURS, {FindUserNeighbours, kNeedsClusters, false, "Read by people like you"}},
      {v1::TRENDING, {FindTrending, kNeedsReadCounts, false, "Trending"}},
      {v1::POPULAR, {FindPopular, kNeedsReadCounts, false, "Popular today"}},
      {v1::RECENCY, {FindRecent, 0, false, "New"}},
      {v1::TIE_STRENGTH, {FindTies, kNeedsProducers, false, "From someone whom you often read"}},
      {v1::COMMENTED_TAGS,
       {FindCommentedTags, kNeedsTags, false, "On a topic that you discuss",
        "Because you commented on"}},
      {v1::CO_COMMENTERS,
       {FindCoCommenters, kNeedsComments, false, "Discussed by people you have talked with",
        "Because you commented on"}},
  };
  return sources.at(signal);
}

}  // namespace lede
